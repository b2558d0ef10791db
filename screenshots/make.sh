#!/usr/bin/env bash
# Makes every picture in this folder. Needs Xvfb, xdotool, ImageMagick, a Vulkan driver, Chromium, poppler-utils, and
# pdflatex with IEEEtran and Latin Modern.
set -euo pipefail
cd "$(dirname "$0")/.."
if [ "${1:-}" != --on-screen ]; then
    cargo build --release
    exec xvfb-run -a -s '-screen 0 1500x940x24 -nolisten tcp' "$0" --on-screen
fi
XDG_DATA_HOME=$(mktemp -d)
export XDG_DATA_HOME WINIT_X11_SCALE_FACTOR=1
trap 'rm -r "$XDG_DATA_HOME"' EXIT
PATH=${CALLSCAPE_FOLDER:-$PWD/target/release}:$PATH
scratch=$XDG_DATA_HOME/figures
mkdir "$scratch"
ln -s "$PWD/assets" "$scratch"

# The gallery's commands run as the manual prints them.
sed -n '/^## Gallery/,$p' docs/figures.md | sed -n '/^```sh/,/^```/{/^```/!p}' > "$scratch/gallery.sh"
cp screenshots/page.tex "$scratch"
(cd "$scratch" && bash -e gallery.sh && for _ in text references; do pdflatex -interaction=batchmode page > /dev/null; done)
for figure in "$scratch"/*.pdf; do
    pdftoppm -r 170 -png -singlefile "$figure" "screenshots/figure-$(basename "$figure" .pdf)"
done
as_root=()
[ "$(id -u)" -ne 0 ] || as_root=(--no-sandbox)
chromium --headless --disable-gpu --disable-background-networking --disable-component-update --disable-sync \
    --no-first-run --hide-scrollbars "${as_root[@]}" --user-data-dir="$scratch/browser" --window-size=1200,1100 \
    --screenshot=screenshots/report.png "$scratch/report.html" 2> /dev/null

# shoot NAME 'KEYS' ARGUMENTS..., where :WORD among the keys finds a command
shoot() {
    local name=$1 keys=$2
    shift 2
    rm -rf "$XDG_DATA_HOME/callscape"
    callscape "$@" &
    xdotool search --sync --onlyvisible --class callscape windowfocus --sync mousemove 900 930 sleep 2
    for key in $keys; do
        case $key in
            :*) xdotool key ctrl+k sleep 0.7 type "${key:1}" && xdotool sleep 0.5 key Return sleep 0.7 ;;
            *) xdotool key "$key" sleep 0.7 ;;
        esac
    done
    sleep 1
    import -window root -strip "screenshots/$name.png"
    kill $!
    wait $! || true
}

shoot window h assets/example --run heat-slow --colour imbalance --theme dark
shoot four-views '0 h' assets/example --colour class --theme light
shoot clusters :clusters assets/example/heat-slow --cluster 2 --colour rest --theme light

shoot difference h assets/example/heat-tuned --baseline assets/example/heat-slow --theme dark
shoot findings period assets/example/heat-slow --theme light
shoot timeline '' assets/example-trace --between 0.1777..0.268 --theme dark

corpus=../shared/corpus/profiles
shoot waiting 'h 7' $corpus/cube/tealeaf-waitstates-baseline --metric waiting --colour imbalance --theme dark \
    --derive 'waiting = mpi_latesender + mpi_latereceiver + mpi_wait_nxn + mpi_barrier_wait'
shoot ratio 6 $corpus/cube/blast-bigendian-p64 --metric 'flops per instruction' --theme light \
    --derive 'flops per instruction = PAPI_FP_OPS / PAPI_TOT_INS'
shoot loop 'm shift+o h d h :heat' $corpus/hpctoolkit-v4/hpcviewer-233-large --theme dark
shoot scaling ':runs :scaling' $corpus/cube/lulesh-weak-* --weak --colour loss --select MPI_Allreduce --theme light
