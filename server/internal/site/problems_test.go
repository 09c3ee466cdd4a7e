package site

import (
	"strings"
	"testing"
)

func TestEveryMistakeIsListedOnce(t *testing.T) {
	reports(t, files{
		"common":    "rolout: {}\nrollout: {waves: [0, 150%], limits: [{role: wbe}]}\nrecipients: [age1x]\ndigest_key: plain\nssh: {}",
		"os/redhat": "deployment: {ssh_host: elsewhere}\nmodules: [ssh]",
		"roles/web": "modules: [ngnix, ssh]\nshh: {}\ndeployment: {ssh_prot: 1, ssh_port: 70000, transport: winrm}\nrole: web",
		"nodes/a":   "role: web", "nodes/b": "role: web\nlabels: [x]\nschedule: {interval: 0}",
		"nodes/c": "role: wbe", "nodes/d": "role: [", "nodes/e": "role:web", "nodes/f": "", "nodes/f.yml": "", "nodes/g copy": "",
	},
		"data/common.yaml:1:1: unknown key \"rolout\"\n  hint: did you mean \"rollout\"?",
		"data/common.yaml:2:19: rollout.waves: a wave cannot be empty",
		"data/common.yaml:2:22: rollout.waves: expected a number of nodes or a percentage",
		`data/common.yaml:2:38: rollout.limits: a limit needs a "max"`,
		`data/common.yaml:2:45: rollout.limits.role: unknown role "wbe"`,
		"data/common.yaml:3:14: recipients: the age public key is mistyped",
		"data/common.yaml:4:13: digest_key: must itself be a secret",
		"data/common.yaml:5:1: common.yaml holds the site's settings, not ssh",
		"data/nodes/b.yaml:2:9: labels: expected a map",
		"data/nodes/b.yaml:3:22: schedule.interval: must be at least 1s",
		"data/nodes/c.yaml:1:7: unknown role \"wbe\"\n  hint: did you mean \"web\"?",
		"data/nodes/d.yaml:1:8: invalid YAML",
		"data/nodes/e.yaml:1:1: a data file is a map",
		"data/nodes/f.yml: data/nodes/f.yaml exists too",
		`data/nodes/g copy.yaml: "g copy" cannot name a node`,
		"data/os/redhat.yaml:1:1: an OS layer may hold only module config and vars",
		"data/os/redhat.yaml:2:1: only the file of a node, a role or a group may set modules",
		"data/roles/web.yaml:1:11: unknown module \"ngnix\"\n  hint: did you mean \"nginx\"?",
		"data/roles/web.yaml:2:1: unknown key \"shh\": no module has that name\n  hint: did you mean \"ssh\"?",
		"data/roles/web.yaml:3:14: deployment: unknown key \"ssh_prot\"\n  hint: did you mean \"ssh_port\"?",
		"data/roles/web.yaml:3:37: deployment.ssh_port: 70000 is not between 1 and 65535",
		`data/roles/web.yaml:3:55: deployment.transport: "winrm" is not one of ssh, local`,
		"data/roles/web.yaml:4:1: only a node's file may set role",
	)
}

func TestADeploymentThatCannotWorkIsRefused(t *testing.T) {
	reports(t, files{
		"nodes/a": "deployment:\n  ssh_host: root@a\n  ssh_user: a b\n  ssh_host_key: SHA256:abc\n  executor_dirs: [tmp, ~/tmp]",
		"nodes/b": "deployment: {ssh_host: 'b:22'}", "nodes/c": "deployment: {ssh_host: '::1', ssh_user: c@example.org}",
	},
		`data/nodes/a.yaml:2:13: deployment.ssh_host: "root@a" is more than a host's name`,
		`data/nodes/a.yaml:3:13: deployment.ssh_user: "a b" is not one name`,
		"data/nodes/a.yaml:4:17: deployment.ssh_host_key: expected a public key",
		`data/nodes/a.yaml:5:19: deployment.executor_dirs: "tmp" is neither`,
		`data/nodes/b.yaml:1:24: deployment.ssh_host: "b:22" is more than a host's name`,
	)
}

func TestTheKeysOfOtherToolsAreShownTheirPlace(t *testing.T) {
	const unknown = ": no module has that name\n  hint: "
	reports(t, files{"nodes/a": "nginx::port: 80\nansible_host: a\nclasses: [nginx]"},
		`data/nodes/a.yaml:1:1: unknown key "nginx::port"`+unknown+`write "port" as a key under "nginx"`,
		`data/nodes/a.yaml:2:1: unknown key "ansible_host"`+unknown+`how to reach a node goes under "deployment"`,
		`data/nodes/a.yaml:3:1: unknown key "classes"`+unknown+`list what a node runs under "modules"`,
	)
}

func TestANewerFormatIsAllThatIsReported(t *testing.T) {
	reports(t, files{"common": "format: 2\nnovelty: 1", "nodes/a": "novelty: 1"},
		"data/common.yaml:1:9: the site is written for a newer Suil")
}

func TestABadHierarchy(t *testing.T) {
	reports(t, files{"common": "hierarchy:\n- ../x.yaml\n- os/{hostname}.yaml\n- common.yaml\n- '%{::role}'"},
		`data/common.yaml:2:3: hierarchy: "../x.yaml" is not a path inside data/`,
		"data/common.yaml:3:3: hierarchy: unknown placeholder {hostname}",
		"data/common.yaml:4:3: hierarchy: common.yaml holds the site's settings",
		`data/common.yaml:5:3: hierarchy: "%{::role}" is not a path`,
	)
}

func TestWarnings(t *testing.T) {
	reports(t, files{
		"common":    "hierarchy: ['os/{family}.yaml', 'zones/{labels.zone}.yaml', 'racks/{labels.rack}.yaml', 'roles/{role}.yaml', 'nodes/{node}.yaml']",
		"os/redhat": "", "os/ubuntu": "", "zones/east": "", "README.md": "", "nodes/a.yaml.bak": "", "nodes/c.yaml.txt": "",
		"roles/web": "modules: [nginx]\nnginx: {from: [], new: []}\nssh: {}\nbase: {}",
		"nodes/a":   "role: web\nlabels: {zone: east, rack: 1}\nmodules: [ssh]", "nodes/b": "role: web\nlabels: {zone: eats}\ndeployment: {sudo_password: x}",
	},
		"data/nodes/b.yaml:2:16: warning: label zone=eats has no layer data/zones/eats.yaml, though other values have one\n  hint: did you mean \"data/zones/east.yaml\"?",
		"data/nodes/b.yaml:3:29: warning: deployment.sudo_password: is not encrypted",
		"data/nodes/c.yaml.txt: warning: no layer reads this file",
		"data/os/ubuntu.yaml: warning: no layer reads this file\n  hint: {family} is debian or redhat",
		"data/roles/web.yaml:2:15: [] would keep",
		"data/roles/web.yaml:4:1: warning: no node takes its base config from this file",
	)
}

func TestTheSchemaHasTheKeysThatAreRead(t *testing.T) {
	schema := yaml(reservedSchema).Get("properties")
	for section, keys := range map[string][]string{
		"deployment": schema.At("deployment.properties").Keys(), "schedule": schema.At("schedule.properties").Keys(), "rollout": schema.At("rollout.properties").Keys(),
	} {
		_, hint, _ := strings.Cut(validate(files{"common": section + ": {zzzzzz: 1}"})[0], "the keys are ")
		equal(t, strings.Split(hint, ", "), keys)
	}
}
