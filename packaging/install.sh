#!/bin/sh
# install.sh PREFIX BIN      installs the programs in BIN, packaging/share and the manual
# install.sh --undo PREFIX   removes them
set -eu
umask 022

# each FUNCTION calls FUNCTION with the mode, source and destination of every installed file.
each() {
	for program in suilctl suild; do
		"$1" 755 "$bin/$program" "$prefix/bin/$program"
	done
	for file in $(find packaging/share -type f); do
		"$1" 644 "$file" "$prefix/${file#packaging/}"
	done
	for file in CHANGELOG.md $(find docs -type f); do
		"$1" 644 "$file" "$prefix/share/doc/suilctl/${file#docs/}"
	done
}
put() {
	mkdir -p "${3%/*}"
	install -m "$1" "$2" "$3"
}
remove() { rm -f "$3"; }

if [ "$1" = --undo ]; then
	prefix=$2 bin=
	each remove
	# A folder stays if it holds a file that was not installed from here.
	for folder in $(find docs -depth -type d); do
		rmdir "$prefix/share/doc/suilctl${folder#docs}" 2>/dev/null || true
	done
else
	prefix=$1 bin=$2
	if [ ! -x "$bin/suilctl" ]; then
		echo "$bin/suilctl is not built: run make first, with Go on the PATH" >&2
		exit 1
	fi
	each put
fi
