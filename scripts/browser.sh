#!/usr/bin/env bash
# Makes sure that the browser tests find a `chromium` on PATH. Playwright drives it, and downloads no browser.
set -euo pipefail

command -v chromium >/dev/null && exit
if ! command -v apt-get >/dev/null || ((EUID != 0)); then
  echo "The browser tests need \`chromium\` on PATH; install it with your system's package manager." >&2
  exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
