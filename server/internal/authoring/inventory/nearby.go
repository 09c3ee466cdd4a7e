package inventory

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	groupVars = "group_vars"
	hostVars  = "host_vars"
	// searchDepth is how many folders down a search goes: enough for ansible/inventories/production.
	searchDepth = 3
)

// vaultsNear returns the vault files that an inventory in or around some folders may have.
func vaultsNear(folders ...string) (vaults []string) {
	home, _ := os.UserHomeDir()
	roots := []string{"/etc/ansible"}
	configs := []string{os.Getenv("ANSIBLE_CONFIG"), filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg"}
	for _, folder := range folders {
		project := projectOf(folder)
		roots = append(roots, folder, project)
		configs = append(configs, filepath.Join(project, "ansible.cfg"))
	}
	inventories := splitPaths(os.Getenv("ANSIBLE_INVENTORY"), ".", home)
	for _, config := range configs {
		text, _ := os.ReadFile(config)
		if setting := inventorySetting.FindSubmatch(text); setting != nil {
			inventories = append(inventories, splitPaths(string(setting[1]), filepath.Dir(config), home)...)
		}
	}
	for _, inventory := range inventories {
		vaults = append(vaults, vaultsOf(inventory)...)
	}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		vaults = append(vaults, search(root, searchDepth)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(vaults)))
}

// vaultsOf returns the vault files in an inventory, and among the variables beside it and at the top of its project.
func vaultsOf(inventory string) []string {
	folder := filepath.Dir(inventory)
	return slices.Concat(vaultsAt(inventory), vaultsBeside(folder), vaultsBeside(projectOf(folder)))
}

var inventorySetting = regexp.MustCompile(`(?m)^inventory[ \t]*[=:]([^;\n]*)`)

// splitPaths returns the absolute paths in a setting of Ansible's, which may be relative to a folder.
func splitPaths(setting, folder, home string) (paths []string) {
	for path := range strings.SplitSeq(setting, ",") {
		if path = os.ExpandEnv(strings.TrimSpace(path)); path == "" {
			continue
		}
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if path, err := filepath.Abs(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// projectOf returns the nearest folder, from this one up, that is a repository or has an ansible.cfg.
// If there is none, it returns this one.
func projectOf(folder string) string {
	for above := folder; above != filepath.Dir(above); above = filepath.Dir(above) {
		for _, sign := range []string{"ansible.cfg", ".git"} {
			if _, err := os.Stat(filepath.Join(above, sign)); err == nil {
				return above
			}
		}
	}
	return folder
}

// search returns the vault files in a folder and some levels below it. Those of roles are in no inventory.
func search(folder string, depth int) (vaults []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(folder, name)
		switch info, err := os.Stat(path); {
		case err != nil, isIgnored(name), name == "roles":
		case name == groupVars, name == hostVars, !info.IsDir():
			vaults = append(vaults, vaultsAt(path)...)
		case depth > 0:
			vaults = append(vaults, search(path, depth-1)...)
		}
	}
	return vaults
}
