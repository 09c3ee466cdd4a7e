# Defines next_sshd, which runs sshd with the caller's options and those that its unit gives it.
# It reads the files as systemd would, since systemd itself may not have loaded them, or not be running.

# sshd_unit_files prints the name of sshd's unit of the type $1, its file, and its drop-ins with the strongest folder first.
sshd_unit_files() {
	type=$1
	set -- /etc/systemd/system.control /run/systemd/system.control /run/systemd/generator.early /etc/systemd/system /run/systemd/system \
		/run/systemd/generator /usr/local/lib/systemd/system /lib/systemd/system /usr/lib/systemd/system /run/systemd/generator.late
	names=
	for name in ssh.$type sshd.$type; do
		for folder; do
			[ -e "$folder/$name" ] || continue
			if [ -z "$names" ]; then
				names=$name link=$folder/$name
				printf '%s\n' $name "$link"
			elif [ -L "$link" ] || [ -L "$folder/$name" ]; then
				names="$names $name"
			fi
			break
		done
	done
	for name in $names ${names:+$type}; do
		for folder; do
			for file in "$folder/$name".d/*.conf; do [ ! -e "$file" ] || [ -d "$file" ] || printf '%s\n' "$file"; done
		done
	done
}

# sshd_unit prints the name of the unit of the type $1 as Id=NAME, and then its conditions and its sections named $2 as lines of NAME=VALUE.
# The specifiers that are the same on every node are resolved. %% and the others are left.
sshd_unit() { (set +f; unset IFS; sshd_unit_files "$1") | LC_ALL=C awk -v wanted="[$2]" '
function trim(s) { sub(/^[ \t\r]+/, "", s); sub(/[ \t\r]+$/, "", s); return s }
function resolve(s,  out, c) {
	for (; match(s, /%./); s = substr(s, RSTART + 2)) {
		c = substr(s, RSTART + 1, 1)
		out = out substr(s, 1, RSTART - 1) (c in specifier ? specifier[c] : "%" c)
	}
	return out s
}
function take(s,  at) {
	if (s ~ /^\[/) section = trim(s)
	else if ((section == wanted || section == "[Unit]" && s ~ /^(Condition|Assert)/) && (at = index(s, "=")))
		print trim(substr(s, 1, at - 1)) "=" resolve(trim(substr(s, at + 1)))
}
function load(file,  line, joined) {
	for (section = ""; (getline line <file) > 0;) {
		if ((line = trim(line)) ~ /^[#;]/) continue
		if (line ~ /(^|[^\\])(\\\\)*\\$/) joined = joined substr(line, 1, length(line) - 1) " "
		else { take(joined line); joined = "" }
	}
	take(joined)
	close(file)
}
NR == 1 {
	print "Id=" $0
	prefix = substr($0, 1, index($0, ".") - 1)
	n = split("n" $0 " N" prefix " p" prefix " i I t/run E/etc S/var/lib C/var/cache L/var/log T/tmp V/var/tmp h/root uroot U0 groot G0", known, " ")
	for (; n; n--) specifier[substr(known[n], 1, 1)] = substr(known[n], 2)
}
NR == 2 { load($0) }
NR > 2 {
	name = $0
	sub(/.*\//, "", name)
	if (name in dropin) next
	dropin[name] = $0
	for (i = ++n; i > 1 && sorted[i - 1] > name; i--) sorted[i] = sorted[i - 1]
	sorted[i] = name
}
END { for (i = 1; i <= n; i++) load(dropin[sorted[i]]) }'; }
sshd_service=$(sshd_unit service Service)

# sshd_environment_files prints those that exist, each as File=PATH.
sshd_environment_files() {
	IFS='
'
	set -f
	[ -n "$sshd_service" ] || set -- /etc/default/ssh /etc/sysconfig/sshd
	for line in $sshd_service; do
		case $line in EnvironmentFile=) set -- ;; EnvironmentFile=*) set -- "$@" "${line#*=}" ;; esac
	done
	set +f
	for pattern; do
		for file in ${pattern#-}; do [ ! -f "$file" ] || printf 'File=%s\n' "$file"; done
	done
}

# sshd_title prints the title of the running sshd, which repeats its arguments.
sshd_title() {
	title=
	! read -r pid < /run/sshd.pid || read -r title <"/proc/$pid/cmdline" || :
	printf 'Title=%s\n' "$title"
}

# sshd_options holds sshd's arguments, each in single quotes,
# less those that say only whether and how it runs and logs. If the unit hides them,
# as in a script, those of the running sshd count, or else the usual variables.
eval "$({ printf '%s\n' "$sshd_service"; sshd_environment_files; sshd_title 2>/dev/null; } | LC_ALL=C awk '
# Splits s into list, and returns the count. A unit has the escapes of C, and the value of a variable does not.
function words(s, list, inunit,  n, i, c, quote, within) {
	for (i = 1; i <= length(s); i++) {
		c = substr(s, i, 1)
		if (quote == "" && c ~ /[ \t\r\n]/) { within = 0; continue }
		if (!within) { within = 1; list[++n] = "" }
		if (c == quote) { quote = ""; continue }
		if (quote == "" && (c == "\"" || c == q)) { quote = c; continue }
		if (c == "\\") {
			c = substr(s, ++i, 1)
			if (inunit && c == "x") { c = sprintf("%c", 16 * hex(substr(s, i + 1, 1)) + hex(substr(s, i + 2, 1))); i += 2 }
			else if (inunit && c ~ /[stn]/) c = substr(" \t\n", index("stn", c), 1)
		}
		list[n] = list[n] c
	}
	return n + 0
}
# A title has lost its quotes, so a word that follows a value belongs to that.
function titled(s, list,  n, i, count, part) {
	count = split(s, part, " ")
	for (i = 1; i <= count; i++) {
		if (n > 2 && part[i] !~ /^-/ && list[n] !~ /^-/) list[n] = list[n] " " part[i]
		else list[++n] = part[i]
	}
	return n
}
function hex(c) { return index("123456789abcdef", tolower(c)) }
# In an environment file, quotes count only at the start of a value, or straight after other quotes.
function environment(file,  line, name, value, state, i, c, kept) {
	while ((getline line <file) > 0) {
		if (state == "") {
			if (!match(line, /^[ \t]*[A-Za-z0-9_]+[ \t]*=/)) continue
			name = substr(line, 1, RLENGTH - 1)
			line = substr(line, RLENGTH + 1)
			gsub(/[ \t]/, "", name)
			state = "start"; value = ""; kept = 0
		}
		line = line "\n"
		for (i = 1; i <= length(line) && state != ""; i++) {
			c = substr(line, i, 1)
			if (state == q || state == "\"") {
				if (c == state) { state = "start"; continue }
				if (c == "\\" && state != q && substr(line, i + 1, 1) ~ /["\\`$\n]/ && (c = substr(line, ++i, 1)) == "\n") continue
			} else if (c == "\n" || c == "\r") { state = ""; continue }
			else if (c == " " || c == "\t") { if (state == "plain") value = value c; continue }
			else if (state == "start" && (c == q || c == "\"")) { state = c; continue }
			else { state = "plain"; if (c == "\\" && (c = substr(line, ++i, 1)) == "\n") continue }
			kept = length(value = value c)
		}
		variable[name] = substr(value, 1, kept)
	}
	close(file)
}
function expand(s,  out) {
	for (; match(s, /[$]([$]|[{][A-Za-z0-9_]+[}])/); s = substr(s, RSTART + RLENGTH))
		out = out substr(s, 1, RSTART - 1) (RLENGTH == 2 ? "$" : variable[substr(s, RSTART + 2, RLENGTH - 3)])
	return out s
}
function quoted(s,  out, at) {
	for (; at = index(s, q); s = substr(s, at + 1)) out = out substr(s, 1, at) "\\" q q
	return q out s q
}
BEGIN { q = "\047" }
{ value = substr($0, index($0, "=") + 1); gsub(/%%/, "%", value) }
/^ExecStart=/ { command = value }
/^Environment=$/ { split("", variable) }
/^Environment=/ {
	n = words(value, list, 1)
	for (i = 1; i <= n; i++) variable[substr(list[i], 1, index(list[i], "=") - 1)] = substr(list[i], index(list[i], "=") + 1)
}
/^UnsetEnvironment=/ { unset = value == "" ? "" : unset " " value }
/^File=/ { environment(value) }
/^Title=/ { title = value }
END {
	for (n = words(unset, list, 1); n; n--) delete variable[list[n]]
	n = words(command, argv, 1)
	program = n ? argv[1] : ""
	sub(/^[-@:+!]+/, "", program)
	prefixes = substr(argv[1], 1, length(argv[1]) - length(program))
	argv[1] = program
	for (first = 1; first <= n && argv[first] !~ /(^|\/)sshd$/ || argv[first] ~ / /;) first++
	if (first > n && n && sub(/^sshd: /, "", title) && sub(/ \[listener\].*/, "", title)) { n = titled(title, argv); first = 1; prefixes = ":" }
	else if (first > n) { n = words("sshd $SSHD_OPTS $OPTIONS", argv); first = 1 }
	else if (first == 1 && prefixes ~ /@/) first++
	for (i = first + 1; i <= n; i++) {
		if (prefixes ~ /:/) args[++count] = argv[i]
		else if (argv[i] !~ /^[$][A-Za-z0-9_]+$/) args[++count] = expand(argv[i])
		else { more = words(variable[substr(argv[i], 2)], list); for (j = 1; j <= more; j++) args[++count] = list[j] }
	}
	for (i = 1; i <= count; i++) {
		if (args[i] !~ /^-[^-]/) { if (args[i] != "--") options = options " " quoted(args[i]); continue }
		for (rest = substr(args[i], 2); rest != "";) {
			flag = substr(rest, 1, 1); rest = substr(rest, 2); value = ""
			if (flag ~ /[CEbcfghkopu]/) { value = " " quoted(rest != "" ? rest : args[++i]); rest = "" }
			if (flag == "q") { flag = "o"; value = " LogLevel=QUIET" }
			if (flag !~ /[DEGTVdeit]/) options = options " " quoted("-" flag) value
		}
	}
	print "sshd_options=" quoted(options)
}')"
# The caller's come first, since sshd would not see -t after a stray word.
next_sshd() { eval 'sshd "$@"' "$sshd_options"; }
