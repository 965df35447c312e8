from spikeloop.cli import main

main()
