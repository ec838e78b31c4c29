#!/usr/bin/env bash
# A stand-in for `nvdisasm -b TARGET -ndf FILE`. It lists each instruction as OP and its first two bytes, in decimal.
# The first byte can make it misbehave. Each run adds a line to $FAKE_NVDISASM_LOG: the target, and the second byte of
# each kernel, which is how tests number them. While the file $FAKE_NVDISASM_HOLD exists, it waits.
if [[ $2 == SM121* ]]; then
    echo "$2" >>"$FAKE_NVDISASM_LOG"
    echo "nvdisasm fatal   : Value '$2' is not defined for option 'binary'" >&2
    exit 1
fi
bytes=$(od -An -v -tu1 -w16 "$4")
echo "$2 $(awk '{ print $2 }' <<<"$bytes" | uniq | paste -sd' ')" >>"$FAKE_NVDISASM_LOG"
{
    env
    echo "input $(readlink /proc/self/fd/0), niceness $(nice)"
    grep SigBlk /proc/self/status
} >"$FAKE_NVDISASM_LOG.setting"
while [[ -e ${FAKE_NVDISASM_HOLD:-} && -e /proc/$PPID ]]; do sleep 0.01; done
case $(awk '$1 >= 252 { print $1; exit }' <<<"$bytes") in
255) exit 1 ;;
254) kill -KILL $$ ;;
253) sleep 600 ;;
252) yes ;;
esac
awk 'BEGIN { print "\t.headerflags\t@\"FAKE\"" }
     $1 != 251 { printf "        /*%04x*/          OP  %d,\t%d ;   /* 0x0 */\n", (NR - 1) * 16, $1, $2 }' <<<"$bytes"
