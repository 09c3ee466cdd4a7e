package keyfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// These match the keys whose lines add up, for the programs that have few of them.
	redisLists      = regexp.MustCompile(`^(save|client-output-buffer-limit|rename-command|include|loadmodule|user|sentinel)$`)
	phpLists        = regexp.MustCompile(`^(?i:(zend_)?extension|include)$|\[\]$`)
	postgresqlLists = regexp.MustCompile(`^include(_dir|_if_exists)?$`)
	mysqlLists      = regexp.MustCompile(`^(replicate|binlog)_.*(do|ignore|rewrite)_(db|table)$|^(plugin_load_add|ignore_db_dir|performance_schema_instrument)$`)
	// systemdSingles matches keys of which the last line counts. Too many of systemd's others are lists to name them.
	systemdSingles = regexp.MustCompile(`^(Description|Type|User|Group|Restart|WorkingDirectory|PIDFile|UMask|Nice|Slice|Storage|OOM\w+|Kill\w+|` +
		`Standard(Input|Output|Error)|Protect\w+|(Default)?(Limit[A-Z]+|Timeout\w*Sec)|RestartSec|CPU(Quota|Weight)|Memory(Min|Low|High|Max)|TasksMax|\w+Max(Use|FileSize))$`)
	// listFiles matches the files in which most keys can add up, whatever they look like.
	listFiles = regexp.MustCompile(`/\.?gitconfig$|/\.git/config$|/dnsmasq[^/]*(\.conf$|\.d/)`)
)

// mayAddUp reports whether several lines of the key may all count, rather than the last alone.
func (f *lineFile) mayAddUp() bool {
	switch d := f.dialect; {
	case listFiles.MatchString(f.File):
		return true
	case d == systemd:
		return !systemdSingles.MatchString(f.name())
	case d == redis && f.statedDialect() == nil:
		return true // It only looks like Redis's, as the files of chrony and sshd do.
	default:
		return d.lists != nil && d.lists.MatchString(d.canonical(f.name()))
	}
}

// checkSingle refuses one value for a key with different lines that may all count: nothing says which it replaces.
func (f *lineFile) checkSingle() error {
	own := f.own(f.entries)
	// An empty value clears the lines before it.
	for i := len(own) - 2; i >= 0; i-- {
		if own[i].text == "" && !own[i].computed {
			own = own[i+1:]
			break
		}
	}
	differs := func(e entry) bool { return e.text != own[0].text }
	isListItem := func(e entry) bool {
		pair, isBoolean := booleanOf(e.text)
		return !isBoolean || pair[0] == "1"
	}
	if !slices.ContainsFunc(own, differs) || !slices.ContainsFunc(own, isListItem) || !f.mayAddUp() {
		return nil
	}
	const most = 10
	var numbers []string
	for _, e := range own[:min(len(own), most)] {
		numbers = append(numbers, strconv.Itoa(lineAt(f.text, e.lines.start)))
	}
	if len(own) > most {
		numbers = append(numbers, "more")
	}
	last := len(numbers) - 1
	return errorAt(f.text, own[0].lines.start, "the key has different values on lines %s and %s, which may all count: "+
		"give a list with an item for each line that it is to have, even if that is one", strings.Join(numbers[:last], ", "), numbers[last])
}
