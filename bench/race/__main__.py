import sys

from race.command_line import main

sys.exit(main(sys.argv[1:]))
