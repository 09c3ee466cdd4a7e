package test

import (
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

const imageNode = `
deployment: {transport: local, image_secrets: ["file[/etc/shared]"]}
modules: [system, ssh, hardening, sysctl, nftables, mounts, web]
system: {hostname: built}
ssh: {settings: {ClientAliveInterval: 77}}
sysctl: {settings: {net.ipv4.tcp_fin_timeout: 31}}
nftables: {input: {rules: [{name: mail, tcp: [25], action: drop}]}}
mounts: {filesystems: {/srv/cache: {source: tmpfs, type: tmpfs}}}
`

// The command does what a careless package script might.
const imageModule = `
def resources(config, node):
    package("nginx")
    page = file("/var/www/html/index.html", content = "built\n")
    service("nginx", running = True, enabled = True, subscribe = [page])
    service("cron", enabled = False)
    command("query", run = "exit 1", unless = "false", live = True)
    line("a resolver", path = "/etc/resolv.conf", line = "nameserver 192.0.2.53")
    token = file("/etc/token", content = "t0ken", sensitive = True)
    command("enrol", run = "cp /etc/token /etc/enrolled", creates = "/etc/enrolled", require = [token])
    file("/etc/shared", content = "shar3d", sensitive = True)
    user("ann", password_hash = "$6$salt$h4sh")
    check("nginx answers", tcp = "127.0.0.1:80", timeout = "1s")
    command("meddle", creates = "/etc/meddled", run = """
        sysctl -w net.ipv4.tcp_syn_retries=2; hostname meddled; nft add table inet meddled
        systemctl stop cron; pkill cron; kill $(cat /run/crond.pid); mount -t tmpfs meddled /mnt
        sleep 777 >/dev/null 2>&1 &
        touch /etc/meddled""")
`

// The chroot is the worst kind: it has all of the running system's /proc, /sys and /run, and one of its files.
const makeChroot = `
mkdir /srv/layers /srv/image && mount -t tmpfs layers /srv/layers && mkdir /srv/layers/upper /srv/layers/work
mount -t overlay -o lowerdir=/,upperdir=/srv/layers/upper,workdir=/srv/layers/work image /srv/image
for dir in proc sys dev run; do mount --rbind /$dir /srv/image/$dir && mount --make-rslave /srv/image/$dir; done
mount --bind /etc/resolv.conf /srv/image/etc/resolv.conf`

const runningSystem = `set +e
sysctl net.ipv4.tcp_fin_timeout net.ipv4.tcp_syn_retries net.ipv4.conf.all.send_redirects; hostname; nft list tables; cat /proc/self/mountinfo /etc/resolv.conf
systemctl show --property MainPID,ActiveState,UnitFileState cron ssh; pgrep -l 'nginx|sleep'; journalctl -qu ssh | grep -c SIGHUP; true`

func TestAnImageIsBuiltWithoutTouchingItsHostAndBoots(t *testing.T) {
	t.Parallel()
	h := lab.Start(t, 1).Hosts[0]
	h.Install(t, "rsync")
	h.Run(t, "mkdir -p /srv/site/data/nodes /srv/site/modules/web")
	h.Upload(t, testbin.Program(t, "suilctl"), "/usr/local/bin/suilctl", 0o755)
	h.Upload(t, testbin.Executor(t), "/usr/local/bin/suil-executor", 0o755)
	h.WriteFile(t, "/srv/site/data/common.yaml", "", 0o644)
	h.WriteFile(t, "/srv/site/data/nodes/image.yaml", imageNode, 0o644)
	h.WriteFile(t, "/srv/site/modules/web/main.star", imageModule, 0o644)
	h.Run(t, makeChroot)
	before := h.Run(t, runningSystem)

	const apply = " suilctl --site /srv/site apply image --yes --detailed-exitcodes"
	for _, c := range []struct {
		name, script string
		want         []string
	}{
		{"a running system", apply + " --image", []string{"status 4", "this is a running system"}},
		{"a chroot", "chroot /srv/image" + apply, []string{
			"status 2", "service[nginx]: left for the first boot", "check[nginx answers]: not checked", "command[query]: not run", "mounted from outside",
			"file[/etc/token]: left for the machine's first apply", "since it depends on file[/etc/token]", "user[ann]: its password is left",
			"file[/etc/shared]: every machine from the image gets its secret",
		}},
		{
			"a chroot with processes of its own", "rm /srv/image/etc/meddled; unshare --pid --fork --mount-proc=/srv/image/proc chroot /srv/image" + apply,
			[]string{"status 2", "it is an image"},
		},
		{
			"a container without privileges", "unshare --pid --fork --mount-proc=/srv/image/proc chroot /srv/image setpriv --bounding-set -sys_admin,-net_admin" + apply + " --image",
			[]string{"status 0", "it is an image"},
		},
	} {
		said := h.Run(t, "set +e; "+c.script+" 2>&1; echo status $?")
		for _, want := range c.want {
			if !strings.Contains(said, want) {
				t.Fatalf("in %s, the output lacks %q:\n%s", c.name, want, said)
			}
		}
		if after := h.Run(t, runningSystem); after != before {
			t.Fatalf("an apply in %s changed the running system from\n%s\nto\n%s", c.name, before, after)
		}
	}

	h.Run(t, `cd /srv/image/etc && test ! -e token && test ! -e enrolled && grep -q '^ann:[*]:' shadow && grep -q shar3d shared`)

	h.Run(t, `rsync --archive --one-file-system --delete $(printf -- "--exclude=/%s " srv proc sys dev run tmp var/log/journal) /srv/image/ /`)
	h.Reboot(t)
	h.Await(t, `systemctl is-active nginx && ! systemctl is-active cron && test "$(sysctl -n net.ipv4.tcp_fin_timeout)" = 31 &&
		nft list table inet suil | grep -q 'dport 25' && mountpoint /srv/cache && grep -qx built /etc/hostname && sshd -T | grep -qix 'clientaliveinterval 77'`)
}
