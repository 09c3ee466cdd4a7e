# The start of a script that changes paths in a mount namespace of its own. See trial.go.
# It writes only by relative names, in a folder that it has seen to be a copy,
# so a link that someone swaps in meanwhile cannot lead a write to the node itself.
set -e
umask 022

# The odd number of inodes tells a copy from any other tmpfs.
in_copy() { [ "$(stat -f -c '%T %c' .)" = 'tmpfs 20011' ]; }

# enter FOLDER covers the folder with a copy, unless it is in one, and goes there.
# It fails if the folder is large, or has a socket, on whose copy nobody would listen.
enter() {
	case $1 in '' | / | /dev | /dev/* | /proc | /proc/* | /sys | /sys/* | /run) exit 1 ;; esac
	if [ ! -d "$1" ]; then
		enter "${1%/*}"
		mkdir "./${1##*/}"
		cd -P "./${1##*/}"
		return
	fi
	cd -P "$1"
	! in_copy || return 0
	# The copy is filled at a place that every node has, and that no user can replace.
	mount -n -t tmpfs -o size=32m,nr_inodes=20011 trial /proc/fs
	cp -a ./. /proc/fs/
	chown "$(stat -c %u:%g .)" /proc/fs
	chmod "$(stat -c 0%04a .)" /proc/fs
	mount -n --move /proc/fs "$1"
	cd -P "$1"
	in_copy || exit 1
	[ -z "$(find . -type s)" ] || exit 1
}

# put OLD NEW CONTENT writes a file, with the owner and mode of the one that it replaces.
put() {
	rm -f ./.suil-next
	if [ -f "$1" ] && [ ! -L "$1" ]; then cp -p "$1" ./.suil-next; fi
	printf %s "$3" >./.suil-next
	mv -fT ./.suil-next "$2"
}
