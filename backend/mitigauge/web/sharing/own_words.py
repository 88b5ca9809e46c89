"""Lists the words that a shared page's own sentences are made of.

A machine may be called "machine" or "run", and the page must still be able to say that word. A word that is missing
here leaks nothing: it is only replaced too often, if a machine has it as its name.
"""

_WORDS = """
    a about above absolute accelerated across add address advice advised affected afresh after again against age agent
    alarms aligned alike all allow alone along already always among amount an analytical and another any anything apart
    application applying are argument aside ask asked assumption at attacks attributed automatic available averaged
    axis back barrier baseline battery be because been before begin below benchmark best better between beyond bhb
    binary block boot both bound boundary brackets branch budget buffers busy but by bypass cache can cancelled cannot
    capacity carry case cause cell chance change changed cheapest check choices choose clear clock closed closes coarse
    cold colour columns come command compare compared comparison compile condition conditional confounded containers
    contradicts core correct cost costlier costliest could count counted cover cpu cross csv cut damaged data date day
    decide decided declared default definition derived did differ differed difference different digits direct direction
    disabled disagree disk disturbed do document does done down draw drawn drift each effect eibrs else empty enabled
    end ended enhanced enough ept equals equivalent error errs estimate even evenly every everything examples exclude
    excluded execute exit exposed exposes extremes factor failed failure fair falls false family far fares fast faster
    fences few fewer figure file find finding finish finished finite firmware first five fixed fixes flush flushes
    follow for force format found four fraction free from full gain gave generator geometric get gib give given goes
    governor greyed group grows guest had hardening hardware has have headroom heat here hide high higher history hold
    hollow holm host hour how huge hypervisor ibp ibpb ibrs idle if import imported in include incomplete inconclusive
    independent indirect infinite injection inseparable instances interact interaction interval inversion is it itself
    judge just keep kept kernel kind knobs know known kvm lacks largest last lasted lasting latency later learn least
    leave left length less let level lfence lie like likewise limit limited line link list listed little load loaded
    local locked log long longer look loop lower machine made main make manifest many map margin mark may mean measure
    measured memory method metric microarchitecture microbenchmarks microcode ministat minute missing mitigated
    mitigation mitigauge mix model modelled module more most much must name named narrow necessary need negative
    neighbours never newer newest no noise noisy none nosmt not nothing now number observed of off olap older oltp on
    once one only open or other otherwise our out output outside over overstate own packed page pair pale parameter
    part partly partner pbrsb peak per performance person place plan pointer points pools positive prctl precision
    prediction predictor primary private problem process processes programs protect protected protection proven pte
    published puts queries query quick quieter raised ran range rank ranked ranking ratio reached read reboot
    recommended record recorded reduced refresh register relative rely remove report reported rest result ret retpoline
    return rfi right rises risk round rows rsb run safe same sample sanitization say scale scaled seccomp second
    secondary see seems seen separate sequence serialisation served server set setting settle several share sharing
    shift short should show showed shown sibling side since single six size skip slice slowed slower small smt smt-off
    so software some something sort space span speculation speculative speed split spreads ssbd stack stall stalled
    stand standard start state statistics status stays step stibp stibp-always still store stricter strictly stuffing
    such suite sw switch switched syscall system table take tell tenants tentative testing tests text than that the
    their them then there these they thick this those though thread three throughout throughput thunk time timer to
    together told too took tool top total tpc-h trampolines transactional trial trusted tsx turns twice two typical
    unchanged undecided under understates unexplained unit unknown unless unsupported until untrained untrusted
    unverified up upside usable use used useful user userspace usual utilisation value variant varied verdict version
    via vm vmexit vmx vulnerabilities vulnerability vulnerable warm warning was way weaker week weighed well went were
    what whatever when where whether which whichever whole wide widely widens wider widest wins with within without
    work workload worse worst worth would wrong yes yet you your zero
"""
_SINGULARS = frozenset(_WORDS.split())


def is_own_word(word: str) -> bool:
    return not _SINGULARS.isdisjoint((word.lower(), word.lower().removesuffix("s")))
