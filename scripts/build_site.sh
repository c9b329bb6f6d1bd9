#!/usr/bin/env bash
# Build the manual into build/site. Any warning fails the build, so a broken link or anchor does.
set -euo pipefail
cd "$(dirname "$0")/.."

# An incremental build would not check the links of unchanged pages, and would keep deleted pages.
rm -rf build/site
sphinx-build --conf-dir docs --fail-on-warning --quiet . build/site
echo "Open build/site/index.html"
