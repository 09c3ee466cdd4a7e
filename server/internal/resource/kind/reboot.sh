# Describes what a reboot would start afresh, one fact a line: a word, a space and the rest. See reboot_need.go.
running=$(uname -r)
echo "running $running"
echo "build $(uname -v)"
if [ -s /run/systemd/container ] || [ -e /run/.containerenv ] || [ -e /.dockerenv ]; then echo container; fi

for image in /boot/vmlinu[xz]-*; do
	[ ! -f "$image" ] || echo "installed ${image#/boot/vmlinu?-}"
done
for image in /lib/modules/*/vmlinuz; do
	folder=${image%/*}
	[ ! -f "$image" ] || echo "installed ${folder##*/}"
done
dpkg-query --show --showformat 'packaged ${Version}\n' "linux-image-$running" 2>/dev/null
sed 's/^/asker /' /run/reboot-required.pkgs 2>/dev/null

# The Red Hat family has no such file. This program of dnf-utils exits with 1 on an error too.
if LC_ALL=C needs-restarting -r 2>/dev/null | grep -q '^Reboot is required'; then echo outdated; fi
exit 0
