# Prints sshd's settings for a stranger and outside any Match block, its account of where it read them,
# and the files that it read. See sshd_report.go and sshd_setting_match.go.
command -v sshd >/dev/null || exit 127
stranger="$any_port -C user=stranger,host=stranger.invalid,addr=192.0.2.1"
next_sshd -T $stranger || exit
next_sshd -T $any_port | sed 's/^/suil-global /'
account=$(next_sshd -T $stranger -ddd 2>&1 >/dev/null | tr -d '\r' | grep '^debug[23]: ')
printf '%s\n' "$account"
printf '%s\n' "$account" | sed -n 's/^debug2: load_server_config: filename //p' | awk '!seen[$0]++' | while IFS= read -r file; do
	printf 'suil-file %s\n' "$file"
	awk '{ print "suil-line " ($1 ~ /^#/ ? "" : $0) }' <"$file"
done
exit 0
