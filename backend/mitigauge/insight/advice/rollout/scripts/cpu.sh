fields='vendor_id|cpu family|model|stepping|CPU implementer|CPU part'
cpu=$(sed -En "/^\$/q; s/^($fields)[[:space:]]*: *//p" /proc/cpuinfo | xargs)
if [ "$check_cpu" != no ] && [ "$cpu" != "$measured_cpu" ]; then
  fail "This CPU is '$cpu', and the measured one is '$measured_cpu'. Measure this machine, or set check_cpu=no."
fi
