#!/bin/sh
# Prints the version of the current checkout. Package managers sort these versions in commit order:
#
#   1.2.0, 1.2.0-rc.1   at the tag v1.2.0, v1.2.0-rc.1
#   1.2.0+5.g1a2b3c4    five commits later; .dirty follows if a file has changed since
#   0.0.0+90.g1a2b3c4   the 90th commit, before any tag
#   0.0.0               without Git
set -eu

# Without this test, Git would answer for any repository that the source was unpacked in.
if [ ! -e .git ] || ! commit=$(git rev-parse --short=7 HEAD 2>/dev/null); then
	echo 0.0.0
	exit
fi
tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*.[0-9]*.[0-9]*' 2>/dev/null) || tag=
commits=$(git rev-list --count "${tag:+$tag..}HEAD")
dirty=$(git --no-optional-locks status --porcelain --untracked-files=no)

version=${tag:-v0.0.0}
if [ "$commits" != 0 ] || [ -n "$dirty" ]; then
	version=$version+$commits.g$commit${dirty:+.dirty}
fi
echo "${version#v}"
