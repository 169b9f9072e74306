from gapcoref.cli import main

main()
