#!/bin/bash
# Mongoose, Sequelize, MikroORM, TypeORM and Objection, for the project that a system test makes.
set -euo pipefail
npm ci --prefix test/system/frameworks/orms --ignore-scripts --no-audit --no-fund
