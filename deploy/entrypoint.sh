#!/bin/sh
# Started as root, become the owner of the project folder, so that the records are theirs.
set -eu

if [ "$(id -u)" = 0 ]; then
    exec setpriv --reuid "$(stat -c %u /project)" --regid "$(stat -c %g /project)" \
        --clear-groups --inh-caps -all --bounding-set -all -- "$@"
fi
exec "$@"
