#!/bin/bash
# ORMs and validation libraries, for the projects that the system tests make.
set -euo pipefail
npm ci --prefix test/system/frameworks/libraries --ignore-scripts --no-audit --no-fund
