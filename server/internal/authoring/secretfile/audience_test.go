package secretfile

import (
	"bytes"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
)

// team is a site, and the keys of ops, dba and dev.
type team struct {
	*testing.T
	dir             string
	private, public map[string]string
}

func newTeam(t *testing.T, recipients string) *team {
	t.Helper()
	m := &team{T: t, dir: t.TempDir(), private: map[string]string{}, public: map[string]string{}}
	for _, name := range []string{"ops", "dba", "dev"} {
		key, public, err := secret.GenerateKey()
		m.private[name], m.public[name] = must(key, err), public
	}
	m.setRecipients(recipients)
	return m
}

func (m *team) setRecipients(yaml string) {
	m.write("common", "recipients: "+os.Expand(yaml, func(name string) string { return m.public[name] }))
}

func (m *team) path(name string) string { return filepath.Join(m.dir, "data", name+".yaml") }

func (m *team) write(name, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.path(name)), 0o755), os.WriteFile(m.path(name), []byte(text), 0o600)); err != nil {
		m.Fatal(err)
	}
}

func (m *team) asDBA(chosen ...string) Secrets {
	s := Secrets{Site: m.dir, Key: m.private["dba"]}
	for _, other := range chosen {
		s.Recipients = append(s.Recipients, m.public[other])
	}
	return s
}

func (m *team) add(file string, chosen ...string) {
	m.write(file, "")
	m.write(file, "pw: "+must(m.asDBA(chosen...).Encrypt([]byte("hunter2"), m.path(file))))
}

// addWithAge writes a secret as the age tool does.
func (m *team) addWithAge(file string, readers ...string) {
	var recipients []age.Recipient
	for _, name := range readers {
		recipients = append(recipients, must(age.ParseX25519Recipient(m.public[name])))
	}
	var b bytes.Buffer
	w := must(age.Encrypt(&b, recipients...))
	must(must(w.Write([]byte("hunter2"))), w.Close())
	m.write(file, "pw: "+secret.Format(base64.StdEncoding.EncodeToString(b.Bytes())))
}

// wantReaders tries each key with age itself.
func (m *team) wantReaders(file, want string) {
	m.Helper()
	data := must(base64.StdEncoding.DecodeString(regexp.MustCompile(`\[(.*)\]`).FindStringSubmatch(read(m.path(file)))[1]))
	var got []string
	for _, name := range []string{"ops", "dba", "dev"} {
		if _, err := age.Decrypt(bytes.NewReader(data), must(age.ParseIdentities(strings.NewReader(m.private[name])))...); err == nil {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != want {
		m.Errorf("%s opens for %q, want %q", file, got, want)
	}
}

func (m *team) wantRefusal(err error, want string) {
	m.Helper()
	if err == nil || !strings.Contains(fault.Text(err), want) {
		m.Errorf("got %v, want %q", err, want)
	}
}

func TestASecretKeepsItsOwnRecipientsUntilToldOtherwise(t *testing.T) {
	m := newTeam(t, "[$ops, $dba]")
	m.add("shared")
	m.add("narrow", "dba")
	m.setRecipients("[$dba, $dev]")
	if notes := must(m.asDBA().Rotate()).Notes; len(notes) != 1 || !strings.Contains(notes[0], "narrow.yaml:1:5 keeps") {
		t.Errorf("the notes are %q", notes)
	}
	m.wantReaders("shared", "dba dev")
	m.wantReaders("narrow", "dba")

	if !must(m.asDBA().Edit(m.path("narrow"), replacing("hunter2", "hunter3"))) {
		t.Error("the edit changed nothing")
	}
	m.wantReaders("narrow", "dba")

	reset := m.asDBA()
	reset.ResetRecipients = true
	must(reset.Rotate())
	m.wantReaders("narrow", "dba dev")
}

func TestRotateStopsAtANarrowSecretThatRecordsNoRecipients(t *testing.T) {
	m := newTeam(t, "[$ops, $dba, $dev]")
	m.addWithAge("shared", "ops", "dba")
	m.addWithAge("narrow", "dba")
	for _, files := range [][]string{nil, {m.path("narrow")}} {
		_, err := m.asDBA().Rotate(files...)
		m.wantRefusal(err, "narrow.yaml:1:5: fewer keys")
	}
	m.wantReaders("narrow", "dba")
	m.wantReaders("shared", "ops dba")

	if notes := must(m.asDBA().Rotate(m.path("shared"))).Notes; len(notes) != 1 || !strings.Contains(notes[0], "more keys") {
		t.Errorf("the notes are %q", notes)
	}
	m.wantReaders("shared", "ops dba dev")
}

func TestRotateLeavesYouOutOnlyOnRequest(t *testing.T) {
	m := newTeam(t, "[$dba]")
	m.add("a")
	m.setRecipients("[$ops]")
	_, err := m.asDBA().Rotate()
	m.wantRefusal(err, "none of your keys")
	m.wantReaders("a", "dba")
	must(m.asDBA("ops").Rotate())
	m.wantReaders("a", "ops")
}

func TestRecipientsDifferByPath(t *testing.T) {
	m := newTeam(t, "[$dba, $dev]")
	m.add("env/prod/db")
	m.setRecipients("[$dba, $dev, {paths: [data/env/prod, data/nodes/prod-*], keys: [$ops, $dba]}]")
	m.add("nodes/prod-1")
	m.add("nodes/test-1")
	m.wantReaders("nodes/prod-1", "ops dba")
	must(m.asDBA().Rotate())
	m.wantReaders("env/prod/db", "ops dba")
	m.wantReaders("nodes/test-1", "dba dev")

	_, err := m.asDBA().Encrypt([]byte("x"), "")
	m.wantRefusal(err, "--for")
	for rule, want := range map[string]string{"{paths: [env/prod], keys: [$ops]}": "not a pattern", "{paths: [data]}": "needs both"} {
		m.setRecipients("[" + rule + "]")
		_, err = m.asDBA().Rotate()
		m.wantRefusal(err, want)
	}
}

func TestAMistypedRuleGivesNoSecretTheDefaultKeys(t *testing.T) {
	m := newTeam(t, "[$dba, $dev, {paths: [data/nodes/prod-*], keys: [$dba]}]")
	m.add("nodes/prod-1")
	for pattern, want := range map[string]string{
		"data/nodez": "matches no file", "data/node/prod-*.yaml": "matches no file",
		"data/nodes/{prod,live}-*.yaml": "braces", "data/**/prod-*.yaml": "**",
	} {
		m.setRecipients("[$dba, $dev, {paths: ['" + pattern + "'], keys: [$dba]}]")
		_, err := m.asDBA().Rotate()
		m.wantRefusal(err, want)
		_, err = m.asDBA().Encrypt([]byte("x"), m.path("nodes/prod-1"))
		m.wantRefusal(err, want)
		_, err = m.asDBA().Edit(m.path("nodes/prod-1"), replacing("hunter2", "hunter3"))
		m.wantRefusal(err, want)
		m.wantReaders("nodes/prod-1", "dba")
	}
}

func TestASecretIsEncryptedOnlyForADataFileOfTheSite(t *testing.T) {
	m := newTeam(t, "[$dba, $dev, {paths: [data/nodes/prod-*], keys: [$dba]}]")
	m.add("nodes/prod-1")
	for file, want := range map[string]string{
		"data/nodes/prod-1.yaml": "not a data file", filepath.Join(m.dir, "prod-1.yaml"): "not a data file",
		filepath.Join(m.dir, "data", "nodes"): "not a data file", m.path("node/prod-1"): "no file", m.path("nodes/prod1"): "no file",
	} {
		_, err := m.asDBA().Encrypt([]byte("x"), file)
		m.wantRefusal(err, want)
	}
	must(m.asDBA().Encrypt([]byte("x"), m.path("nodes/prod-2")))
}

func TestARuleCoversAFileUnderEachOfItsNames(t *testing.T) {
	m := newTeam(t, "[$dba, $dev]")
	m.add("a/file")
	m.add("b/in-folder")
	if err := errors.Join(os.Symlink("a/file.yaml", m.path("prod-1")), os.Symlink("b", filepath.Join(m.dir, "data", "prod-all"))); err != nil {
		t.Fatal(err)
	}
	m.setRecipients("[$dba, $dev, {paths: [data/prod-*], keys: [$dba]}]")
	must(m.asDBA().Rotate())
	m.wantReaders("a/file", "dba")
	m.wantReaders("b/in-folder", "dba")

	m.setRecipients("[{paths: [data/a], keys: [$dba, $dev]}, {paths: [data/prod-*], keys: [$dba]}]")
	_, err := m.asDBA().Rotate()
	m.wantRefusal(err, "the same file")
}

func TestAnEditDoesNotWidenASecretsOwnRecipients(t *testing.T) {
	m := newTeam(t, "[$dba, $dev]")
	for _, edited := range []string{`pass: !DEC "new"`, "db:\n  word: !DEC new", "copy: !DEC hunter2\npw: !DEC hunter2", "pass: !DEC new\nother: 1"} {
		m.add("a", "dba")
		must(m.asDBA().Edit(m.path("a"), replacing(`pw: !DEC "hunter2"`, edited)))
		for _, value := range regexp.MustCompile(`!ENC\[.*\]`).FindAllString(read(m.path("a")), -1) {
			m.write("each", "pw: "+value)
			m.wantReaders("each", "dba")
		}
	}

	// Neither its recipients nor the site's are within the others.
	m.add("a", "ops", "dba")
	_, err := m.asDBA().Edit(m.path("a"), replacing(`pw: !DEC "hunter2"`, "pass: !DEC new"))
	m.wantRefusal(err, "not clear who")
	must(m.asDBA().Edit(m.path("a"), replacing("hunter2", "new")))
	m.wantReaders("a", "ops dba")
}
