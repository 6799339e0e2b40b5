# shellcheck shell=bash
# What the scripts of this folder share.

# Prints a command, and runs it.
step() {
    echo "==> $*"
    "$@"
}

apt_install() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    step "${as_root[@]}" apt-get update
    step "${as_root[@]}" apt-get install --yes --no-install-recommends "$@"
}
