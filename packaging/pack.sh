#!/bin/sh
# pack.sh BIN FORMAT... packs the programs in BIN into dist/. make dist puts nfpm on the PATH, and
# sets GOOS, GOARCH, VERSION and MAINTAINER. The output is reproducible: one commit, the same bytes.
set -eu
umask 022
bin=$1
shift

if ! echo "$VERSION" | grep -Eqx '[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?(\+[0-9A-Za-z.]+)?'; then
	echo "\"$VERSION\" cannot be a package's version: write it as 1.2.0 or 1.2.0-rc.1" >&2
	exit 1
fi
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
name=suil-$VERSION-$GOOS-$GOARCH
STAGE=$scratch/$name
export SOURCE_DATE_EPOCH STAGE
packaging/install.sh "$STAGE" "$bin"
gzip -9 -n "$STAGE"/share/man/*/*
find "$STAGE" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +

mkdir -p dist
for format; do
	case $format/$GOOS in
	tar.gz/*)
		tar --create --gzip --file="dist/$name.tar.gz" --directory="$scratch" --sort=name --owner=0 --group=0 --numeric-owner "$name"
		;;
	*/linux)
		for package in suilctl suild; do
			nfpm package --config "packaging/$package.yaml" --packager "$format" --target dist/
		done
		;;
	esac
done
