from novikoff.cli import main

main()
