from shoalcast.cli import main

main()
