package kind

import (
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestOnlyRulesThatArePlainlyForOthersLeaveTheLoginsSudoers(t *testing.T) {
	user := &executorv1.UserState{Exists: true, Uid: 1000, Group: "deploy", Groups: []string{"ops"}}
	users := []*executorv1.Observation{{Kind: &executorv1.Observation_User{User: user}}}
	const ann = "ann ALL=(root) ALL\n"
	for line, needed := range map[string]bool{
		"deploy ALL=(ALL) NOPASSWD: ALL\n":    true,
		"ALL ALL=(root) /bin/true\n":          true,
		"ADMINS ALL=ALL\n":                    true,
		"#1000 ALL=ALL\n":                     true,
		"%deploy ALL=ALL\n":                   true,
		"# deploy ALL=ALL\n":                  false,
		"Defaults:deploy env_keep += \"A\"\n": false,
		"User_Alias ADMINS = deploy\n":        false,
	} {
		if rest, got := loginsRules(ann+line+ann, users, []string{"deploy"}); rest != line || got != needed {
			t.Errorf("%q leaves %q and %v, want %v", line, rest, got, needed)
		}
	}
	for line, want := range map[string]string{
		"bob , %ops ALL = /bin/a, /bin/b\n":         "%ops ALL = /bin/a, /bin/b\n",
		"bob, \\\n  \"deploy\", \"A, B\" ALL=ALL\n": "\"deploy\", \"A, B\" ALL=ALL\n",
	} {
		if rest, _ := loginsRules(line, users, []string{"deploy"}); rest != want {
			t.Errorf("%q leaves %q, want %q", line, rest, want)
		}
	}
	if _, needed := loginsRules("deployer, %dev ALL=(deploy) ALL\n", users, []string{"deploy"}); needed {
		t.Error("a rule for others is taken for the login's")
	}
}
