#!/bin/sh
# Runs a command in a network namespace that has only the loopback interface.
# ADIOS2's SST engine contacts an outside host by default, and it and mpiexec listen on all
# interfaces. Start a stream's writer and reader from the same COMMAND.
#
# Usage: loopback.sh COMMAND [ARGUMENT...]
set -eu
export ATOM_SERVER_HOST=127.0.0.1 FORMAT_SERVER_HOST=127.0.0.1 ADIOS2_IP=127.0.0.1 ADIOS2_INTERFACE=lo
export UCX_TLS=self,sm UCX_NET_DEVICES=lo FI_PROVIDER=shm
PATH=$PATH:/usr/sbin:/sbin
exec unshare -rn sh -c 'ip link set lo up && exec "$@"' loopback "$@"
