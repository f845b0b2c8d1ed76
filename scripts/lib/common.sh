# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: GPL-2.0
#
# Shared by the shell scripts: where things are, messages, and the pin.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")
BUILD=$TOP/build
CACHE=${CGPERF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cgperf}

say() {
	echo "cgperf: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# as_root COMMAND...
as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo > /dev/null; then
		sudo "$@"
	else
		die "there is no sudo; run this as root: $*"
	fi
}

# pin KEY: a value from patches/base.
pin() {
	sed -n "s/^$1: *//p" "$TOP/patches/base" | grep . || die "patches/base has no '$1:' line"
}

# lock FILE: wait until no other script holds FILE, and hold it until exit.
lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}> "$1"
	flock -n "$fd" || { say "waiting for the process that holds $1"; flock "$fd"; }
}
