# Uploads a program and runs it. Any POSIX sh reads this from its input, followed by a
# call to main, and after that the same input carries the program and then gRPC.
# Every line meant for the server starts with $token. The server ignores all other lines.
#
# The server sets token, compressors (those to look for), sudo (no, yes or password), prompt,
# and dirs, which calls its argument with each folder to try. The arguments of main are the program's.
set +xv

say() { printf '\n%s %s\n' "$token" "$*"; }

remove() { [ -z "$file" ] || rm -f "$file"; }

# receive copies $size bytes, and asks on descriptor 3 for each piece after the first.
receive() {
	while [ "$size" -gt "$piece" ]; do
		head -c "$piece"
		size=$((size - piece))
		say more >&3
	done
	head -c "$size"
}

# try puts the program in the folder $1 and sets installed, or says why it cannot.
try() {
	[ -z "$installed" ] || return
	if ! made=$(mktemp "$1/suil-executor.XXXXXXXX" 2>&1); then
		say unusable "$1: ${made##*: }"
		return
	fi
	file=$made

	# The only way to learn whether a mount option or a policy forbids programs is to run one.
	if ! { chmod 700 "$file" && "$file"; } </dev/null >/dev/null 2>&1; then
		say unusable "$1: programs may not run there (mounted noexec?)"
		remove
		return
	fi

	# zstd and gzip verify their own checksums, so the server sends a sum only with an uncompressed upload.
	say ready
	read -r size piece unpack sum || exit
	[ "$unpack" = cat ] || unpack="$unpack -dc"
	# After a failed write the rest must still be read, or it would be taken for the next line.
	if ! problem=$(receive | { $unpack 2>&1 >"$file" || { cat >/dev/null; false; }; }); then
		problem=${problem##*: }
		say unusable "$1: ${problem:-${unpack%% *} failed}"
	elif [ -n "$sum" ] && [ "$(sha256sum <"$file")" != "$sum  -" ]; then
		say unusable "$1: the upload does not match its checksum"
	else
		installed=yes
		return
	fi
	remove
	# The fault may be zstd's own, and the server does not use that again.
	[ "$unpack" != 'zstd -dc' ] || try "$1"
}

main() {
	file= installed=
	trap remove EXIT
	trap exit HUP INT PIPE TERM
	PATH=$PATH:/usr/bin:/bin

	# In a bare chroot, the first redirection would leave a file in its place.
	[ -c /dev/null ] || { say missing /dev/null; exit 1; }

	uid=$(id -u)
	[ "$uid" != 0 ] || sudo=no
	unpackers=cat
	for tool in $compressors; do
		! command -v "$tool" >/dev/null || unpackers=$unpackers,$tool
	done
	say system "$(uname -sm) $unpackers ${SSH_CONNECTION-}"

	tools='mktemp head'
	case $unpackers in *gzip*) ;; *) tools="$tools sha256sum" ;; esac
	[ "$sudo" = no ] || tools="$tools sudo"
	for tool in $tools; do
		command -v "$tool" >/dev/null || { say missing "$tool"; exit 1; }
	done

	dirs try 3>&1
	[ -n "$installed" ] || { say nowhere; exit 1; }

	say starting "$sudo"
	# -k ignores sudo's cached credentials, which would hide a wrong or missing password.
	case $sudo in
	no) "$file" "$@" ;;
	yes) LC_MESSAGES=C sudo -k -n -- "$file" "$@" ;;
	password) LC_MESSAGES=C sudo -k -S -p "$prompt" -- "$file" "$@" ;;
	esac
}
