package test

import (
	"strings"
	"testing"
)

// askingPackage makes the package t-app as a file alone. It keeps the answers that it was given, and erases the password.
const askingPackage = `
	mkdir -p /srv/debs/src/t-app/DEBIAN /srv/debs/src/t-old/DEBIAN /srv/debs/src/t-old/etc; cd /srv/debs/src
	printf 'Template: t-app/%s\nType: %s\nDescription: test\n\n' name string secret password >t-app/DEBIAN/templates
	cat >t-app/DEBIAN/postinst <<-'END'
		#!/bin/sh
		. /usr/share/debconf/confmodule
		db_get t-app/name; printf '%s\n' "$RET" >/root/answers
		db_get t-app/secret; printf '%s\n' "$RET" >>/root/answers
		db_set t-app/secret ''
	END
	chmod 755 t-app/DEBIAN/postinst
	mkdeb t-app 1.0 'Depends: t-lib' 'Recommends: t-extra'; mv ../t-app-1.0-all.deb /root/t-app.deb; rm ../Packages
	echo stock >t-old/etc/t-old.conf; echo /etc/t-old.conf >t-old/DEBIAN/conffiles
	mkdeb t-lib 1; mkdeb t-extra 1; mkdeb t-old 1
	echo 'deb [trusted=yes] file:/var/lib/lab-repository ./' >>/etc/apt/sources.list
	apt-get update -qq; dpkg -i ../t-old-1-all.deb; dpkg -r t-old`

func TestPackagesAndTheSystemConvergeFromDataAndArePruned(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Upload(t, "testdata/stand-ins", "/usr/local/sbin/modprobe", 0o755)
	h.Run(t, `cd /usr/local/sbin; for name in lsmod swapon swapoff; do ln -s modprobe $name; done; echo loop >/run/modules
		update-alternatives --install /usr/local/bin/tool tool /usr/bin/true 9`)
	h.Run(t, askingPackage)
	s.Write(t, "files/t-app.deb", h.ReadFile(t, "/root/t-app.deb"))
	const modules, password = "modules: [system, packages, accounts]\n", `s3cret #\ word`
	s.Write(t, "data/nodes/h1.yaml", modules+`
packages:
  files: {t-app: {source: t-app.deb}}
  recommends: no
  purge: [t-old]
  debconf:
    t-app/name: {value: 'two  spaces'}
    t-app/secret: {type: password, value: '`+password+`'}
  alternatives:
    tool: {path: /usr/bin/false, link: /usr/local/bin/tool, priority: 1}
system:
  locale: en_IE.ISO-8859-1
  kernel_modules: {load: [dummy], blacklist: [loop], unload: [loop], options: {dummy: {numdummies: 2}}}
  swap: {/var/swap: {size: 1M}}
accounts:
  users: [{name: homeless, create_home: no}, {name: housed, system: yes, create_home: yes}]
`)
	plan := s.Suilctl(t, "plan").Want(t, 0, "package[t-app]", "also installs t-lib 1\n", "/usr/bin/true -> /usr/bin/false", "two  spaces")
	applied := s.Suilctl(t, "apply", "--yes", "--detailed-exitcodes").Want(t, exitChanged)
	if output := plan.Stdout + applied.Stdout; strings.Contains(output, "s3cret") {
		t.Errorf("the password is shown:\n%s", output)
	}
	wantOutput(t, h, debs+"; cat /root/answers; grep -rl s3cret /var/cache/debconf /var/log || find /etc -name t-old.conf",
		"ii t-app 1.0\nii t-lib 1\ntwo  spaces\n"+password)
	wantOutput(t, h, `readlink /etc/alternatives/tool; locale -a | grep IE; grep ^LANG /etc/default/locale; ls /home`,
		"/usr/bin/false\nen_IE.iso88591\nLANG=en_IE.ISO-8859-1\nadmin\nhoused")
	const kernel = `grep -hv '^#' /etc/modules-load.d/suil-* /etc/fstab; /sbin/modprobe --showconfig | grep -E ' (dummy|loop)' >/tmp/config
		grep loop /tmp/config; tail -1 /tmp/config`
	wantOutput(t, h, `cat /run/modules /run/swaps; stat -c '%a %s' /var/swap*; `+kernel,
		"dummy\n/var/swap\n600 1048576\ndummy\n/var/swap none swap defaults 0 0\nblacklist loop\ninstall loop /bin/false\noptions dummy numdummies=2")
	applyExits(t, s, exitUnchanged)

	s.Write(t, "data/nodes/h1.yaml", modules+"system: {swap: {/var/swap: {state: absent}}}\n")
	s.Suilctl(t, "apply", "--yes", "--prune").Want(t, 0)
	wantOutput(t, h, `update-alternatives --query tool | grep -E '^(Status|Alternative):'; `+debs, "Status: auto\nAlternative: /usr/bin/true\nii t-lib 1")
	wantOutput(t, h, `cat /run/swaps; find /etc /var -name '*suil-*.conf' -o -name swap; debconf-show t-app | grep '^\*' || grep '^[^#]' /etc/fstab /etc/locale.gen || true`, "")
	h.AssertNoTrace(t)
}
