import bz2
import gzip
import os
import random
import subprocess
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.utilities import text_files
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError
from gapcoref.data_prep.utilities.text_files import decode, decode_with_encoding, read_text, split_lines

TEXT = "Zoë said “no” to José.\r\nShe left.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_unicode_encodings_give_the_same_text_with_line_ends_untouched(saved, encoding, pack):
    data = pack(TEXT.encode(encoding))
    assert read_text(saved(data)) == decode(data, "standard input") == TEXT


def test_windows_1252_is_read_with_a_warning():
    with pytest.warns(GapcorefWarning, match="notes is not UTF-8"):
        assert decode(TEXT.encode("cp1252"), "notes") == TEXT


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Zoë\nJosé\n".encode() + b"\xff", "line 3: byte 0xFF is not valid UTF-8"),
        (TEXT.encode("utf-16")[:-1], "not valid UTF-16"),
        (gzip.compress(TEXT.encode())[:-9], "gzip file is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (b"%PDF-1.7", "a PDF"),
        (bz2.compress(b"text"), "bzip2"),
    ],
)
def test_damaged_and_binary_input_is_named(data, message):
    with pytest.raises(InputError, match=message):
        decode(data, "notes")


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="this is a folder"):
        read_text(tmp_path)


def test_a_file_over_the_limit_is_refused_unread(saved):
    path = saved("")
    os.truncate(path, text_files.SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="size limit of 1,000,000,000 bytes"):
        read_text(path)


def test_the_limit_counts_decompressed_bytes_and_whole_folders(saved, monkeypatch, tmp_path):
    monkeypatch.setattr(text_files, "SIZE_LIMIT", 1000)
    assert len(decode(gzip.compress(b"a" * 1000), "fits")) == 1000
    with pytest.raises(InputError, match="size limit of 1,000 bytes"):
        decode(gzip.compress(b"a" * 1001), "too long")
    with pytest.raises(InputError, match="size limit"):
        decode(gzip.compress(b"a" * 600) * 2, "two members")
    for name in "ab":
        saved(gzip.compress(b"id\tTRUE\tTRUE\n" * 50), name)
    with pytest.raises(InputError, match="size limit"):
        read(tmp_path)


def test_only_real_line_ends_split_lines():
    assert split_lines("a\r\nb\rc\u2028d\x85e\n") == ["a", "b", "c\u2028d\x85e", ""]


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(["é", "Zoë", "I", "it’s", "£5", "she left.", "\r\n", "#$%"]), min_size=1),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252"]),
    st.booleans(),
)
def test_a_text_however_short_comes_back_with_its_encoding(words, codec, marked):
    text, mark = " ".join(words), "\ufeff".encode(codec, "ignore") * marked
    data = mark + text.encode(codec)
    decoded, encoding = decode_with_encoding(data, "notes")
    assert (decoded, encoding.mark + decoded.encode(encoding.codec)) == (text, data)


def test_a_gzip_is_unpacked_no_further_than_the_limit(saved, monkeypatch):
    monkeypatch.setattr(text_files, "SIZE_LIMIT", 5_000_000)
    path = saved(gzip.compress(b" " * 10_000_000) * 90)
    tracemalloc.start()
    with pytest.raises(InputError, match="over the size limit"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000_000


def test_a_long_gzip_is_read_whole_from_a_file_or_a_pipe(saved):
    text = random.Random(0).randbytes(3_000_000).hex()
    path = saved(gzip.compress(text.encode(), 1))
    assert read_text(path) == text
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert read_text(f"/dev/fd/{cat.stdout.fileno()}") == text
