def speakers(result):
    return [(quote.text, quote.speaker and quote.speaker.main.text) for quote in result.quotes]


def test_a_quote_has_its_speakers_cluster(resolver):
    result = resolver.resolve('"It is late," said Karl. He rose. Mona said, "Goodbye."')
    assert speakers(result) == [('"It is late,"', "Karl"), ('"Goodbye."', "Mona")]
    first, second = result.to_json()["quotes"]
    assert result.clusters[first["cluster"]] is result.quotes[0].speaker
    assert (second["speaker"]["text"], second["cluster"]) == ("Mona", None)
    assert result.text[second["start"] : second["end"]] == '"Goodbye."'
