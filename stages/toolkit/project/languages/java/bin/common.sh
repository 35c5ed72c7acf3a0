# Shared by the scripts beside it. Takes them off the PATH, and splits up set-up's proxy, which Java does not read.
PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "$(dirname "$0")" | paste -sd: -)

proxy_port=""
if [ -n "${HTTPS_PROXY:-}" ]; then
    IFS=:@ read -r proxy_user proxy_password proxy_host proxy_port <<END
${HTTPS_PROXY#http://}
END
    mkdir -p "$ARCUS_JAVA_CACHE"
    rm -f "$ARCUS_JAVA_CACHE/mirror"
    [ -z "${MAVEN_MIRROR_URL:-}" ] || printf %s "$MAVEN_MIRROR_URL" >"$ARCUS_JAVA_CACHE/mirror"
fi
