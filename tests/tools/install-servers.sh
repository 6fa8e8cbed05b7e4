#!/bin/sh
# Installs the real servers that the tests and bench/pushdown.py start:
# Jaeger and HotROD (conda-forge), ClickHouse (Debian) and the current ClickHouse engine (npm chdb).
# All goes under $SPANDIFF_TOOLS; no service is started, and what is there already is kept.
set -eu

tools=${SPANDIFF_TOOLS:-$HOME/.cache/spandiff-tools}
mkdir -p "$tools"

jaeger() {
    micromamba create --quiet --yes --prefix "$1" --channel conda-forge \
        jaeger-all-in-one jaeger-example-hotrod
}

# Unpacked, with the libraries that this machine lacks: installing would set up a system service.
clickhouse() {
    mkdir -p "$1/packages"
    cd "$1/packages"
    plan=$(apt-get --simulate --no-install-recommends install clickhouse-server)
    {
        printf '%s\n' clickhouse-server clickhouse-common
        echo "$plan" | awk '$1 == "Inst" { print $2 }'
    } | sort -u | xargs apt-get --quiet download
    for package in ./*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -r "$1/packages"
}

chdb() {
    mkdir -p "$1"
    npm install --prefix "$1" --no-audit --no-fund --ignore-scripts chdb@3.4.0
}

for server in jaeger clickhouse chdb; do
    if [ ! -e "$tools/$server/.installed" ]; then
        rm -rf "${tools:?}/$server"
        ("$server" "$tools/$server")
        touch "$tools/$server/.installed"
    fi
done
