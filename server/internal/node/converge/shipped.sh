# Usage: shipped FILE...
# Prints each file whose content is the one that an installed package recorded for its path.
# A package may know /usr/bin/x as /bin/x. md5sum escapes an odd name, which then matches nothing.
if [ -s /var/lib/dpkg/status ]; then
    md5sum -- "$@" | awk '
        FILENAME == "-" { file = short = substr($0, 35); sub("^/usr", "", short); has[$1 file] = has[$1 short] = file; next }
        { record = FILENAME ~ /md5sums$/ ? $1 "/" substr($0, 35) : NF == 2 ? $2 $1 : "" }
        record in has { print has[record] }
    ' - /var/lib/dpkg/status /var/lib/dpkg/info/*.md5sums
else
    for file; do
        sum=$(sha256sum <"$file") || continue
        rpm --query --file --queryformat '[%{FILEDIGESTS} %{FILENAMES}\n]' -- "$file" | grep -qxF -- "${sum%% *} $file" && printf '%s\n' "$file"
    done
fi
