#!/usr/bin/env bash
# Install or upgrade Seedscope on Raspberry Pi OS (64-bit). It is safe to run again, and never touches the log.
set -euo pipefail
umask 022

case "${1:-}" in
    "") host= ;;
    --network) host=0.0.0.0 ;;
    --loopback) host=127.0.0.1 ;;
    *) echo "Usage: sudo $0 [--network | --loopback]" >&2; exit 2 ;;
esac
[ "$(id -u)" = 0 ] || { echo "Run this with sudo." >&2; exit 1; }

source=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}
home=$root/opt/seedscope
data=$root/var/lib/seedscope
settings=$root/etc/default/seedscope
boot=$root/boot/firmware/config.txt

# libcamera and lgpio come only from apt.
apt-get update -qq
apt-get install -y -qq --no-install-recommends python3-venv python3-picamera2 python3-gpiozero python3-lgpio

getent passwd seedscope >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/seedscope --shell /usr/sbin/nologin seedscope
usermod --append --groups video,gpio seedscope

# The new version is built beside the running one, which stays as it is if anything fails.
mkdir -p "$home"
release=$(mktemp -d "$home/release-XXXXXX")
copy=$(mktemp -d)
trap 'rm -rf "$copy"; [ "$(readlink "$home/current")" = "$release" ] || rm -rf "$release"' EXIT
chmod 755 "$release"
cp -r "$source"/{pyproject.toml,README.md,edge,trainer,models} "$copy"
python3 -m venv --system-site-packages "$release"
# apt's picamera2 breaks beside any numpy but apt's own.
numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
"$release/bin/pip" install --quiet --prefer-binary "numpy==$numpy" "$copy"
"$release/bin/python" -c 'import picamera2, seedscope.web.server, seedscope.model.finder as f; f.shipped_mapper()'

systemctl stop seedscope 2>/dev/null || true
previous=$(readlink "$home/current" || true)
ln -sfn "$release" "$home/current.new"
mv -T "$home/current.new" "$home/current"
for old in "$home"/release-*; do
    [ "$old" = "$release" ] || [ "$old" = "$previous" ] || rm -rf "$old"
done

install -D -m 755 "$source/systemd/seedscope" "$root/usr/local/bin/seedscope"
install -D -m 644 "$source/systemd/seedscope.service" "$root/etc/systemd/system/seedscope.service"
mkdir -p "$data" "$(dirname "$settings")"
[ -e "$data/rig.toml" ] || cp "$source/systemd/rig.toml" "$data/rig.toml"
chmod 700 "$data"
chown seedscope: "$data" "$data/rig.toml"
[ -e "$settings" ] || printf 'SEEDSCOPE_HOST=127.0.0.1\nSEEDSCOPE_PORT=8080\n' >"$settings"
[ -z "$host" ] || sed -i "s/^SEEDSCOPE_HOST=.*/SEEDSCOPE_HOST=$host/" "$settings"
if [ -e "$boot" ] && ! grep -q '^dtparam=.*strict_gpiod' "$boot"; then
    # Without it a pin stays on after its process dies. The empty overlay ends the scope of any before it.
    printf '\n[all]\ndtoverlay=\ndtparam=strict_gpiod\n' >>"$boot"
    echo "Reboot once, so that the pins are released after a crash."
fi
sync

systemctl daemon-reload
systemctl enable --quiet seedscope
systemctl reset-failed seedscope 2>/dev/null || true
systemctl start seedscope || { echo "It did not start. See: journalctl -u seedscope -n 20" >&2; exit 1; }
echo "Seedscope is running. Its address, and the code for its first password: journalctl -u seedscope -n 5"
echo "Describe the rig in /var/lib/seedscope/rig.toml, then: sudo systemctl restart seedscope"
