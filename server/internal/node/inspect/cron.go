package inspect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"suil.dev/suil/server/internal/resource/kind"
)

var (
	// cronJob matches a line of a crontab that is a job, and not a comment or a variable.
	cronJob = regexp.MustCompile(`^[ \t]*-?[0-9*@]`)
	// cronInput matches the "%" after which the rest of a job is its standard input.
	cronInput = regexp.MustCompile(`(^|[^\\])(\\\\)*%`)
	// inlineVariable matches a word that may set a variable. Only a shell could tell it from an argument such as dd's.
	inlineVariable = regexp.MustCompile("[\\s;&|({'\"`][A-Za-z_]\\w*\\+?=")
	// jobCredential matches the usual ways to give a command a password or a token.
	jobCredential = regexp.MustCompile(strings.Join([]string{
		`://[^\s/@]*:\S+@|://[\w-]{20,}@`, // in a URL
		`(?i:(pass(word|wd|phrase)?|pwd|secret|token|(api|access|secret)[_-]?key|[?&](key|auth|sig))["']?[=:])`,
		`(?i:\s--?([\w-]*[_-])?(pass(word|wd|phrase|in|out)?|secret|token|(api|access|secret)[_-]?key)\s)`,
		`(?i:authorization["']?\s*:|\bbearer\s|\bcookie:)`,
		`\b(mysql|maria)[\w-]*\s(.*\s)?["']?-p\S`,
		`\b(sshpass|mongo\w*|login)\s(.*\s)?-p|\bredis-cli\s(.*\s)?-a|\bldap\w+\s(.*\s)?-w`,
		`\b(curl|lftp|smbclient)\s(.*\s)?(-[A-Za-z]*[uU]|--(proxy-)?user)[\s=]*[^\s:,%]*[:,%]`,
	}, "|"))
	// notCrontab matches what editors, crontab(1) and package managers leave beside crontabs.
	notCrontab = regexp.MustCompile(`^(\.|#|tmp\.)|(~|\.(dpkg-\w+|ucf-\w+|rpm(save|new|orig)))$`)
)

// readCron describes cron jobs where they are, for the files module. The cron module would give
// each a second crontab, from which it would run twice.
func (r *reader) readCron(ctx context.Context) {
	if !r.wants(kindCron) {
		return
	}
	selects := func(file string) bool {
		return !notCrontab.MatchString(path.Base(file)) && (r.byDefault() || r.selects(kindCron, path.Base(file)))
	}
	edited := r.conffiles(ctx)
	system := r.filesIn(ctx, "/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily", "/etc/cron.weekly", "/etc/cron.monthly", "/etc/cron.yearly")
	if r.ask(ctx, statProbe("/etc/crontab"))[0].GetPath().GetType() != typeAbsent {
		system = append(system, "/etc/crontab")
	}
	for _, file := range system {
		if differs, shipped := edited[file]; (differs || !shipped) && selects(file) {
			r.describe(file)
		}
	}

	var personal []string
	for _, file := range r.filesIn(ctx, "/var/spool/cron/crontabs", "/var/spool/cron") {
		if selects(file) {
			personal = append(personal, file)
		}
	}
	for i, answer := range r.askEach(ctx, personal, contentProbe) {
		switch crontab := r.found(personal[i], answer); {
		case crontab.GetHasContent() && isLine(personal[i]):
			r.addJobs(personal[i], string(crontab.GetContent()))
		case crontab != nil:
			r.state.leaveOut(fileID(personal[i]), "it is not a regular file of at most 256 KiB with a printable name")
		}
	}
}

// addJobs describes the jobs of a user's crontab as lines. The file is private, but every user can
// see a command while it runs. That does not hold for its input or its variables,
// and a credential must not reach data that is meant to be committed.
func (r *reader) addJobs(file, crontab string) {
	user := path.Base(file)
	id := kind.ID{Kind: kindCron, Name: user}
	for line := range strings.SplitSeq(crontab, "\n") {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || strings.HasPrefix(trimmed, "#"):
		case !cronJob.MatchString(line):
			r.state.note(id, "its variables are left out: only the owner can read them")
		case cronInput.MatchString(line):
			r.state.note(id, "a job is left out: only the owner can read the input after its %")
		case holdsSecret(line):
			r.state.note(id, "a job is left out: "+whySecret)
		case inlineVariable.MatchString(line):
			r.state.note(id, "a job is left out: it may set a variable, which only the owner can read")
		case jobCredential.MatchString(line):
			r.state.note(id, "a job is left out: it seems to hold a password or a token")
		case !isLine(line):
			r.state.note(id, "a job is left out: it is not printable text")
		default:
			// The name follows from the job, so that nodes can share some of a crontab's jobs.
			name := fmt.Sprintf("cron-%s-%.4x", user, sha256.Sum256([]byte(file+line)))
			r.state.add(filesLines, name, record{}.withText("name", name).withText("path", file).withText("line", line).value())
			r.describe(file) // cron ignores a crontab with another owner or mode.
		}
	}
}

// filesIn returns the files and links that are directly in some directories.
func (r *reader) filesIn(ctx context.Context, dirs ...string) []string {
	var files []string
	for i, answer := range r.askEach(ctx, dirs, entriesProbe) {
		for _, e := range r.found(dirs[i], answer).GetEntries() {
			if e.GetType() == typeFile || e.GetType() == typeSymlink {
				files = append(files, path.Join(dirs[i], e.GetPath()))
			}
		}
	}
	return files
}
