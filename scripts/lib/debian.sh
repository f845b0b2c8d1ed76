# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Downloads from any Debian suite, through the mirror that the machine's apt
# has.  The state is private: the system's sources and lists stay untouched.

# debian_mirror [SUITE]
debian_mirror() {
	local label=Debian

	[[ ${1:-} != *-security ]] || label=Debian-Security
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $label" |
		sed -n 1p | grep .
}

# debian_apt deb|deb-src SUITE apt-get|apt-cache ARGS...
debian_apt() {
	local dir=$CACHE/apt/$1-$2 mirror

	mirror=$(debian_mirror "$2") || return
	mkdir -p "$dir/lists/partial" "$dir/archives/partial"
	echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
		> "$dir/sources.list"
	"$3" -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$dir/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$dir" -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:4}"
}
