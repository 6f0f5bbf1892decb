from howalike.cli import main

main()
