# Prints the keywords that some Match block sets according to where a connection comes from or goes to.
next_sshd -T $any_port -dd 2>&1 | tr -d '\r' | sed -n 's/.*load_server_config: filename //p' | while read -r file; do
	awk -F '[ \t=]+' '
		{ sub("^[ \t]+", ""); $0 = tolower($0) }
		$1 == "match" { conditional = / (address|host|localaddress|localport|rdomain|version)[ \t=]/; next }
		conditional && $1 ~ "^[a-z]" { print $1 }' "$file"
done
