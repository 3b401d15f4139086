from glyphcli.cli import main

main()
