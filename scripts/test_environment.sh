#!/usr/bin/env bash
# Builds the test environment in the given folder: with R from conda-forge if that can be had,
# else with Debian's R or the one on the PATH, else with none.
set -euo pipefail
target="$PWD/$1"

from_conda() {
    local tool specs="$target.yml"
    # conda takes no date, so the versions are bounded by name whenever uv's are by date.
    cp environment.yml "$specs"
    [ -z "${UV_EXCLUDE_NEWER:-}" ] || sed -n 's/^[^#]/  - &/p' environment-bounds.txt >> "$specs"
    for tool in micromamba mamba conda; do
        command -v "$tool" > /dev/null || continue
        rm -rf "$target"
        "$tool" env create --yes --quiet --prefix "$target" --file "$specs" && return
    done
    return 1
}

r_is_complete() {
    Rscript -e 'for (p in c("locfit", "pROC", "dplyr", "ggplot2", "jsonlite", "reticulate", "testthat")) loadNamespace(p)' \
        > /dev/null 2>&1
}

from_debian() {
    local as_root=(env)
    command -v apt-get > /dev/null || return 1
    [ "$(id -u)" = 0 ] || as_root=(sudo -n env)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            r-base-core r-base-dev libtirpc-dev r-cran-{locfit,proc,dplyr,ggplot2,jsonlite,reticulate,survival,testthat}
}

wanted=(-e ".[r,dask]")
has_r=yes
if ! from_conda; then
    rm -rf "$target"
    "$PYTHON" -m venv "$target"
    if r_is_complete || { from_debian && r_is_complete; }; then
        # rpy2 3.6 installs against an older R, and then dies on import.
        Rscript -e 'quit(status = getRversion() < "4.4")' || wanted+=("rpy2<3.6")
    elif [ "${CI:-}" = true ]; then
        echo "R could not be set up, and CI=true requires it." >&2
        exit 1
    else
        wanted=(-e ".[dask]")
        has_r=
    fi
fi

# reticulate activates a conda environment twice at each start, and this hook reconfigures Java.
rm -f "$target/etc/conda/activate.d/activate-r-base.sh"

PATH="$target/bin:$PATH" "$UV" pip install --quiet --python "$target" "${wanted[@]}" --group dev
[ -z "$has_r" ] || touch "$target/has-r"
