package keyfile

import (
	"strings"
	"testing"
)

func text(s string) Value       { return Value{Kind: String, Text: s} }
func number(s string) Value     { return Value{Kind: Number, Text: s} }
func list(vs ...Value) Value    { return Value{Kind: List, Items: vs} }
func ini(path ...string) Key    { return Key{Format: INI, Path: path} }
func flat(name string) Key      { return Key{Format: KeyValue, Path: []string{name}} }
func inJSON(path ...string) Key { return Key{Format: JSON, Path: path} }

func (k Key) in(file string) Key    { k.File = file; return k }
func (k Key) as(dialect string) Key { k.Dialect = dialect; return k }
func (k Key) quoting(q bool) Key    { k.Quote = &q; return k }

var yes, no = Value{Kind: Bool, Text: "true"}, Value{Kind: Bool, Text: "false"}

// unchanged stands for the file as it was.
const unchanged = "(unchanged)"

const grub = "# If you change this file, run 'update-grub'.\nGRUB_DEFAULT=0\nGRUB_DISTRIBUTOR=`lsb_release -i -s 2> /dev/null || echo Debian`\n" +
	"GRUB_CMDLINE_LINUX=\"\"\n\n# Uncomment to disable graphical terminal\n#GRUB_TERMINAL=console\n\n#GRUB_INIT_TUNE=\"480 440 1\"\n"

func TestSet(t *testing.T) {
	for _, c := range []struct {
		name       string
		key        Key
		value      Value
		file, want string
	}{
		{"keeps spacing and a comment", ini("s", "a"), text("y"), "[s]\n a  =  x  ; why\n[t]\na=x", "[s]\n a  =  y  ; why\n[t]\na=x"},
		{"takes any spelling of true", ini("s", "a"), yes, "[s]\na = \"On\"", unchanged},
		{"spells false as the old value did true", ini("s", "a"), no, "[s]\nb = no\na = On", "[s]\nb = no\na = Off"},
		{"takes a key with no value for true", ini("mysqld", "skip-networking"), yes, "[mysqld]\nskip-networking\n!includedir /x\n", unchanged},
		{"tells 644 from 0644", ini("s", "a"), number("644"), "[s]\na=0644", "[s]\na=644"},
		{"changes a later duplicate", ini("s", "a"), number("1"), "[s]\na=1\n[t]\n[s]\na=2\n", "[s]\na=1\n[t]\n[s]\na=1\n"},
		{"leaves an overridden duplicate", ini("s", "a"), number("2"), "[s]\na=1\na=2.0\n", unchanged},
		{"finds a key in another case", ini("s", "port"), number("2"), "[s]\nPort: 1\n", "[s]\nPort: 2\n"},
		{"fills in an empty value", ini("s", "a"), text("x"), "[s]\na =\nb = ; why\n", "[s]\na = x\nb = ; why\n"},
		{"fills in a value before a comment", ini("s", "b"), text("x"), "[s]\nb = ; why\n", "[s]\nb = x ; why\n"},
		{"adds after the section's last key", ini("s", "c"), text("#fff"), "[s]\r\n\tb = 1\r\n\r\n; of t\r\n[t]\r\n", "[s]\r\n\tb = 1\r\n\tc = #fff\r\n\r\n; of t\r\n[t]\r\n"},
		{"lines a new key up", ini("s", "c"), text("x"), "[s]\nport    = 1\n", "[s]\nport    = 1\nc       = x\n"},
		{"adds after its own section's example", ini("s", "a"), text("x"), "[t]\n;a = 0\n[s]\n;a = 1\nb=2\n;[u]\n;a = 3\n", "[t]\n;a = 0\n[s]\n;a = 1\na = x\nb=2\n;[u]\n;a = 3\n"},
		{"adds a section", ini("t", "a"), yes, "[s]\nb=no", "[s]\nb=no\n\n[t]\na=yes\n"},
		{"adds a key before every section", ini("a"), text("x"), "; head\n\n; of s\n[s]\na=1\n", "; head\n\na=x\n; of s\n[s]\na=1\n"},
		{"starts an ini file", ini("s", "a"), text("x y"), "", "[s]\na = x y\n"},
		{"sees no key in a continued value", ini("s", "b"), text("x"), "[s]\na =\n  b = 1\n  c\n", "[s]\na =\n  b = 1\n  c\nb = x\n"},
		{"reads Samba's keys", ini("global", "idmap config * : backend"), text("ad"), "[global]\n   idmap config * : backend = tdb\n", "[global]\n   idmap config * : backend = ad\n"},
		{"quotes where the file does", ini("s", "a"), text("x #y"), "[s]\na = 1\nb = \"z\"\n", "[s]\na = \"x #y\"\nb = \"z\"\n"},
		{"writes plain text as it is", ini("s", "a").as("plain"), text("x #y"), "[s]\na = 1 ; 2\n", "[s]\na = x #y\n"},

		{"quotes for PHP", ini("PHP", "a"), text(`tcp://h?a=1;"${b}"`), "[PHP]\na = 1;why\n", "[PHP]\na = \"tcp://h?a=1;\\\"\\${b}\\\"\";why\n"},
		{"does not quote PHP's levels", ini("PHP", "a"), text("E_ALL & ~E_NOTICE"), "[PHP]\na = \"E_ALL & ~E_NOTICE\"\n", "[PHP]\na = E_ALL & ~E_NOTICE\n"},
		{"sees no key in PHP's long string", ini("PHP", "b"), text("None"), "[PHP]\na = \"1\nb = 2\"\n", "[PHP]\na = \"1\nb = 2\"\nb = \"None\"\n"},
		{"replaces a unit's continued line", ini("Service", "ExecStart"), text(`/b "x y" # z`), "[Service]\nExecStart=/a \\\n# no\n  User=x\nUser=u\n", "[Service]\nExecStart=/b \"x y\" # z\nUser=u\n"},
		{"joins a unit's continued line", ini("Service", "ExecStart"), text("/a -b"), "[Service]\nExecStart=/a \\\n  -b\n", unchanged},
		{"gives a list a line for each item", ini("Service", "ExecStart").in("/etc/systemd/system/a.service.d/b.conf"), list(text(""), text("/a")), "", "[Service]\nExecStart=\nExecStart=/a\n"},
		{"drops the lines that a list lacks", flat("save"), list(text("60 1")), "save 900 1\nport 1\nsave 300 10\n", "save 60 1\nport 1\n"},

		{"keeps a shell's quotes", flat("GRUB_CMDLINE_LINUX"), text(`a="$b"`), grub, strings.Replace(grub, `LINUX=""`, `LINUX="a=\"\$b\""`, 1)},
		{"adds after a shell's example", flat("GRUB_TERMINAL"), text("serial"), grub, strings.Replace(grub, "console\n", "console\nGRUB_TERMINAL=serial\n", 1)},
		{"replaces a command's output", flat("A"), text("x"), "A=$(echo \")\" # \n) # caf\xe9\n", "A=x # caf\xe9\n"},
		{"does not take a variable for its name", flat("A"), text("$B"), "A=$B\n", "A='$B'\n"},
		{"reads a word of several parts", flat("A"), text(`it's a\b`), `A='it'\''s '"a\b"`, unchanged},
		{"sees no key in a shell's long string", flat("B"), number("2"), "export A='\nB=1\n#B=0\n'\n", "export A='\nB=1\n#B=0\n'\nexport B=2\n"},
		{"edits a line of several commands", flat("A"), number("2"), "A=1; export A\n", "A=2; export A\n"},
		{"fills in a shell's empty value", flat("A"), text("x y"), "A= # why\r\nB=\r\n", "A=\"x y\" # why\r\nB=\r\n"},
		{"keeps a shell's CRLF", flat("B"), text("x"), "A=1\r\nB=2\r\n", "A=1\r\nB=x\r\n"},
		{"writes verbatim text", flat("A").quoting(false), text(`"$A x"`), "A=1\n", "A=\"$A x\"\n"},
		{"quotes when it is told to", flat("A").quoting(true), number("1"), "A=1\n", "A=\"1\"\n"},
		{"starts a keyvalue file for a shell", flat("A"), text("x y"), "", "A=\"x y\"\n"},
		{"does not take dotted keys for a shell's", flat("a.b"), text("x y"), "c.d=1\n", "c.d=1\na.b=x y\n"},

		{"adds after PostgreSQL's example", flat("listen_addresses"), text("*"), "#listen_addresses = 'localhost'\t# what\nport = 5432\n", "#listen_addresses = 'localhost'\t# what\nlisten_addresses = '*'\nport = 5432\n"},
		{"knows PostgreSQL by its examples alone", flat("a"), text("it's"), "# Units: kB = 1024 bytes\n#a = ''\n", "# Units: kB = 1024 bytes\n#a = ''\na = 'it''s'\n"},
		{"takes the quotes of the examples", flat("b"), text("x y"), "#b = \"\"\na = 1\n#c = \"z\"\n", "#b = \"\"\nb = \"x y\"\na = 1\n#c = \"z\"\n"},
		{"takes the layout of other keys' examples", flat("b"), text("/x"), "# dir = /run\n", "# dir = /run\nb = /x\n"},
		{"completes an empty example", ini("Date", "a"), text("x"), "[Date]\n;a =\nb = 1\n", "[Date]\n;a =\na = x\nb = 1\n"},
		{"reads PostgreSQL's escapes in any case", flat("datestyle"), text("a'b'#\n"), "DateStyle = 'a''b\\'#\\012' # why\n", unchanged},
		{"reads PostgreSQL's line without =", flat("port").as("postgresql"), number("2"), "port 1#why\n", "port 2#why\n"},
		{"does not quote for sysctl", flat("net.ipv4.range"), text("1 2"), "net.ipv4.ip_forward = 1\n", "net.ipv4.ip_forward = 1\nnet.ipv4.range = 1 2\n"},
		{"compares Redis's words", flat("bind"), text("127.0.0.1 ::1"), "BIND  127.0.0.1\t::1\n", unchanged},
		{"does not join Redis's words", flat("save"), text("60 1"), "save \"\"\n", "save 60 1\n"},
		{"quotes Redis's password", flat("requirepass"), text("a b"), "# requirepass foobared\n# requirepass is not used with ACLs.\nport 1\n", "# requirepass foobared\nrequirepass \"a b\"\n# requirepass is not used with ACLs.\nport 1\n"},
		{"starts a file for Redis", flat("appendonly").in("/etc/redis/local.conf"), yes, "", "appendonly yes\n"},

		{"changes PHP's line in another section", ini("PHP", "a"), number("9"), "[PHP]\na = 9\n[Session]\na = 1\n", "[PHP]\na = 9\n[Session]\na = 9\n"},
		{"needs no section in php.ini", ini("a").in("/etc/php.ini"), number("9"), "[Date]\n;a = 1\n[x]\n", "[Date]\n;a = 1\na = 9\n[x]\n"},
		{"stays out of PHP's paths", ini("Date", "a"), number("9"), "[PHP]\n[PATH=/w]\na = 1\n[Date]\na = 2\n", "[PHP]\na = 9\n[PATH=/w]\na = 1\n[Date]\na = 2\n"},
		{"sets a key for one of PHP's hosts", ini("HOST=h", "a"), number("9"), "[PHP]\na = 1\n", "[PHP]\na = 1\n\n[HOST=h]\na = 9\n"},
		{"tells php-fpm's pools apart", ini("w", "a").in("/etc/php/8.2/fpm/pool.d/w.conf"), number("9"), "[w]\na = 1\n[x]\na = 2\n", "[w]\na = 9\n[x]\na = 2\n"},
		{"changes Redis's later duplicate", flat("port").in("/etc/redis.conf"), number("1"), "port 1\nport 2\n", "port 1\nport 1\n"},
		{"changes a unit's later duplicate", ini("Service", "User"), text("a"), "[Service]\nUser=a\nUser=b\n", "[Service]\nUser=a\nUser=a\n"},
		{"changes the line after a reset", ini("Service", "ExecStart"), text("/b"), "[Service]\nExecStart=\nExecStart=/a\n", "[Service]\nExecStart=\nExecStart=/b\n"},
		{"takes a shell's number as text", flat("VER"), number("1.1"), "VER=1.10\n", "VER=1.1\n"},
		{"takes MySQL's dash for an underscore", ini("mysqld", "a-b"), number("1"), "[mysqld]\na-b = 1\nloose_a_b = 2\n", "[mysqld]\na-b = 1\nloose_a_b = 1\n"},
		{"finds MySQL's example", ini("mysqld", "a-b"), number("1"), "[mysqld]\n#a_b = 2\nc = 1\n", "[mysqld]\n#a_b = 2\na-b = 1\nc = 1\n"},
		{"escapes a property", flat("a b:").in("/a.properties"), text(`C:\new é`), "e.f 3\nx=1\n", "e.f 3\nx=1\n" + `a\ b\:=C:\\new \u00E9` + "\n"},
		{"reads a property's escapes", flat("a").in("/a.properties"), text("x:😀"), "! c\na : x\\:\\\n  \\ud83d\\ude00\n", unchanged},
		{"counts a property's trailing space", flat("a").in("/a.properties"), text("x"), "a x \r\n", "a x\r\n"},
		{"exports as the example does", flat("NEW"), text("a b"), "export A=1\n#NEW=\"x\"\n", "export A=1\n#NEW=\"x\"\nNEW=\"a b\"\n"},
		{"exports only if most lines do", flat("C"), number("1"), "A=1\nexport B=1\n", "A=1\nexport B=1\nC=1\n"},

		{"compares numbers exactly", inJSON("a"), number("9007199254740993"), `{"a": 9007199254740992, "b": 1e400}`, `{"a": 9007199254740993, "b": 1e400}`},
		{"takes another spelling in JSON", inJSON("a"), list(number("1000"), text("é")), `{"\u0061": [1.0e3, "\u00e9"]}`, unchanged},
		{"tells a string from a number", inJSON("a"), text("1"), `{"a":1}`, `{"a":"1"}`},
		{"changes a later member", inJSON("a"), yes, `{"a": true, "a": null}`, `{"a": true, "a": true}`},
		{"indents as the file does", inJSON("b", "c"), list(text("<")), "{\r\n\t\"a\" : 1\r\n}", "{\r\n\t\"a\" : 1,\r\n\t\"b\" : {\r\n\t\t\"c\" : [\r\n\t\t\t\"<\"\r\n\t\t]\r\n\t}\r\n}"},
		{"keeps a list on its line", inJSON("a"), list(yes, no), "{\n  \"a\": [1]\n}", "{\n  \"a\": [true, false]\n}"},
		{"fills an empty object", inJSON("a", "b"), no, "{\n    \"a\": {}\n}\n", "{\n    \"a\": {\n        \"b\": false\n    }\n}\n"},
		{"starts a JSON file", inJSON("a"), number("1"), "", "{\n  \"a\": 1\n}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want == unchanged {
				c.want = c.file
			}
			for _, file := range []string{c.file, c.want} {
				if got, err := c.key.Set(file, c.value); got != c.want || err != nil {
					t.Fatalf("Set(%q) =\n%q, %v; want\n%q", file, got, err, c.want)
				}
			}
		})
	}
}

func TestWhatCannotBeEditedSafelyIsAnErrorWithItsLine(t *testing.T) {
	for _, c := range []struct {
		key         Key
		value, file string
		want        string
	}{
		{ini("s", "a"), "x", "[s]\n[t\n", "line 2: a section's name"},
		{ini("s", "a"), "x", "{\n\"a\": 1}", "line 1: it is neither"},
		{ini("s", "a"), "x", "\xff\xfe[\x00s\x00", "line 1: there is a NUL"},
		{ini("s", "a"), "x", "[s]\ra=1\r", "line 1: its lines end in CR"},
		{ini("s", "a"), "x", "[s]\na = 1\n  2\n", "line 2: the value goes on"},
		{ini("s", "a"), "x\n[t]", "[s]\na = 1\n", "line 2: a value in this file cannot have a line break"},
		{ini("s", "a"), "x ; secret", "[s]\na = 1\n", "line 2: the setting would not be read back as it is given, and nothing shows"},
		{ini("Service", "A"), `x\`, "[Service]\nA=1\n", "line 2: the setting would not"},
		{ini("PHP", "a"), "x", "[PHP]\n\nb = \"secret\n", "line 3: a quotation mark"},
		{ini("a").as("php"), "x", "[www]\na = 1\n", `line 2: the key is in a section: give it as ["www", "a"]`},
		{ini("Service", "Environment"), "C=3", "[Service]\nEnvironment=A=secret\nEnvironment=B=2\n", "line 2: the key has different values on lines 2 and 3"},
		{flat("save").in("/etc/redis.conf"), "1 1", "save 1 1\nsave 2 2\n\nsave 3 3\n", "line 1: the key has different values on lines 1, 2 and 4"},
		{flat("server"), "c", "server a\nserver b\n", "line 1: the key has different values"},
		{ini("PHP", "extension"), "c", "[PHP]\nextension=a\n[x]\nextension=b\n", "line 2: the key has different values"},
		{flat("A"), "x", "A=1\nB=\"secret\nC=2\n", "line 2: a shell could not read it"},
		{flat("A"), "x", "A=1\nif [ -e /x ]; then\n  A=2\nfi\n", "line 3: the key is set as a part"},
		{flat("A"), "x", "A=secret words\n", "line 1: the key is set as a part"},
		{flat("A"), "x", "A=1\nA+=2\n", "line 2: the key is an array"},
		{flat("A"), "x", "A=x\nunset A\n", "line 2: the key is unset"},
		{flat("A").quoting(false), "x; B=1", "A=1\n", "line 1: the setting would not"},
		{flat("a-b"), "x", "A=1\n", `"a-b" cannot be a key in the dialect shell`},
		{flat("a"), "x", "a = 1\nb = 'secret\n", "line 2: a quotation mark"},
		{flat("a"), "x", "a = 1\n[s]\nb = 1\n", "line 2: a section or a block"},
		{flat("Port"), "1", "UsePAM yes\nMatch User a\n", "line 2: a section or a block"},
		{inJSON("a"), "x", "{\n// secret\n}", "line 2: it is not valid JSON, which has no comments"},
		{inJSON("a"), "x", "{}\n{}", "line 2: it is not valid JSON"},
		{inJSON("a"), "x", strings.Repeat("[", 100_000), "line 1: it is not valid JSON"},
		{inJSON("a", "b"), "x", "{\n\"a\": [1]}", "line 2: there is no object"},
	} {
		_, err := c.key.Set(c.file, text(c.value))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Set(%.60q, %q): %v, want %q", c.file, c.value, err, c.want)
		}
	}
}

func TestDeleteRemovesEveryLineOfAKeyAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		key        Key
		file, want string
	}{
		{ini("s", "a"), "a=0\n[s]\n;a=1\na=2\nb=3\na=4", "a=0\n[s]\n;a=1\nb=3\n"},
		{flat("A"), "export A='1\n2' # why\nB=1\n", "B=1\n"},
		{inJSON("a"), `{"a": 1, "b": 2, "a": 3}`, `{"b": 2}`},
		{inJSON("a", "b"), `{"a": {"b": 1}, "a": 2}`, `{"a": {}, "a": 2}`},
	} {
		if got, err := c.key.Delete(c.file); got != c.want || err != nil {
			t.Errorf("Delete(%q) = %q, %v; want %q", c.file, got, err, c.want)
		}
	}
	if got, err := flat("A").Delete("A=1 B=2\n"); err == nil {
		t.Errorf("a line with another key became %q", got)
	}
}
