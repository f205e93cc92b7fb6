from facepad.cli.app import main

main()
