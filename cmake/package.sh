#!/usr/bin/env bash
# The work of `./dev package`, once build/release is built and the tools are on PATH.
set -euo pipefail

version=$(build/release/bin/riata --version)
name=${version/ /-}-linux-$(uname -m)
stage=build/package
rm -rf "$stage"
mkdir -p "$stage/licences" dist

# Both packages carry other projects' code, and so their licences.
site=$(python -c 'import site; print(site.getsitepackages()[0])')
for project in pyarrow scipy_openblas32 plotly nanobind; do
  cp -r "$site/$project"-*.dist-info/licenses "$stage/licences/$project"
done
for project in libhwy-dev libfmt-dev libicu-dev libgomp1 libeigen3-dev nlohmann-json3-dev libcli11-dev libboost-dev \
  libfast-float-dev libcereal-dev libexpat1 libminizip1 zlib1g libfreexl1 libreadstat1; do
  [[ ! -e /usr/share/doc/$project/copyright ]] || cp "/usr/share/doc/$project/copyright" "$stage/licences/$project"
done

cmake --install build/release --prefix "$stage/$name" --strip
cp -r "$stage/licences" "$stage/$name/share/doc/riata/"
tar -C "$stage" -czf "dist/$name.tar.gz" "$name"

# Left to itself, pip would name the compiler that built Python, and ccache would share nothing with build/release.
export CXX=${CXX:-c++}
python -m pip wheel --no-deps --no-build-isolation --wheel-dir "$stage" --config-settings build-dir=build/wheel \
  --config-settings cmake.define.RIATA_LICENCES="$PWD/$stage/licences" .
auditwheel repair --wheel-dir dist "$stage"/*.whl
ls -lh dist
