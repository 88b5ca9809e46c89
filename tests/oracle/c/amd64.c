
/* The CPU is its vendor, family, model and stepping, then its features and the bits of its ARCH_CAPABILITIES. */
//> arch/x86/include/asm/cpufeatures.h
//> arch/x86/include/asm/msr-index.h
//> arch/x86/include/asm/intel-family.h
//> arch/x86/include/asm/processor.h from ^#define X86_VENDOR_INTEL to ^#define X86_VENDOR_UNKNOWN.*
//> arch/x86/include/asm/processor.h take l1tf_mitigations mds_mitigations
//> arch/x86/include/asm/nospec-branch.h take spectre_v2_mitigation spectre_v2_user_mitigation ssb_mitigation
//> arch/x86/include/asm/vmx.h take vmx_l1d_flush_state
//> arch/x86/kernel/cpu/cpu.h take tsx_ctrl_states spectre_v2_in_eibrs_mode

struct cpuinfo_x86 {
	int x86_vendor, x86, x86_model, x86_stepping, x86_vfm, x86_cache_bits, intel_platform_id, microcode;
	struct { int intel_type, amd_type; } topo;
} boot_cpu_data;
struct x86_cpu_id {
	int vendor, family, model, steppings, feature, flags, type, platform_mask;
	unsigned long driver_data;
};
enum { X86_FAMILY_ANY = 0, X86_MODEL_ANY = 0, X86_STEPPING_ANY = 0, X86_FEATURE_ANY = 0, X86_CPU_TYPE_ANY = 0 };
enum { X86_VENDOR_ANY = 0xffff, X86_PLATFORM_ANY = 0, X86_STEP_MIN = 0, X86_STEP_MAX = 0xf };

static bool capabilities[32 * (NCAPINTS + NBUGINTS)];
static u64 arch_capabilities;
#define boot_cpu_has(bit) capabilities[bit]
#define boot_cpu_has_bug boot_cpu_has
#define static_cpu_has boot_cpu_has
#define cpu_feature_enabled boot_cpu_has
#define cpu_has(cpu, bit) capabilities[bit]
#define setup_force_cpu_cap(bit) (capabilities[bit] = true)
#define setup_force_cpu_bug setup_force_cpu_cap
#define setup_clear_cpu_cap(bit) (capabilities[bit] = false)
#define set_cpu_cap(cpu, bit) setup_force_cpu_cap(bit)
#define clear_cpu_cap(cpu, bit) setup_clear_cpu_cap(bit)
#define cpu_has_ibpb_brtype_microcode() cpu_is("IBPB_BRTYPE")

static u64 microcode_controls, scratch_register;
#define MSR(number) *((number) == MSR_IA32_ARCH_CAPABILITIES ? &arch_capabilities : \
	(number) == MSR_IA32_MCU_OPT_CTRL ? &microcode_controls : (scratch_register = 0, &scratch_register))
#define rdmsrl(number, value) ((value) = MSR(number))
#define wrmsrl(number, value) (MSR(number) = (value))
#define rdmsrq rdmsrl
#define wrmsrq wrmsrl
static bool automatic_ibrs;
#define msr_set_bit(number, bit) (automatic_ibrs |= (number) == MSR_EFER)

#define DEFINE_STATIC_KEY_FALSE(name) bool name
#define static_branch_enable(key) (*(key) = true)
#define static_branch_disable(key) (*(key) = false)
#define static_branch_unlikely(key) (*(key))
#define static_key_enabled static_branch_unlikely
bool bpf_pred_flush_enabled, switch_mm_cond_l1d_flush;
void (*x86_return_thunk)(void);

/* What plays no part: Xen, very large memory, unprivileged eBPF and a guest that is running. */
#define hypervisor_is_type(...) false
#define e820__mapped_any(...) false
#define unprivileged_ebpf_enabled() false
#define cr4_read_shadow() 0
#define X86_CR4_VMXE 1
#define PAGE_SHIFT 12
#define l1tf_pfn_limit() 0
#define on_each_cpu(...)
#define static_call_update(...)
#define dump_stack()
#define add_taint(...)
#define write_ibpb()
#define entry_ibpb()
#define x86_set_skl_return_thunk()

enum { CPU_SMT_ENABLED, CPU_SMT_DISABLED, CPU_SMT_FORCE_DISABLED, CPU_SMT_NOT_SUPPORTED, CPU_SMT_NOT_IMPLEMENTED };
static int cpu_smt_control, cpu_smt_num_threads;
static bool siblings_online;
#define sched_smt_active() siblings_online
//> kernel/cpu.c take cpu_smt_possible cpu_smt_disable smt_cmdline_disable
early_param("nosmt", smt_cmdline_disable);

//> arch/x86/include/asm/cpu_device_id.h
//> arch/x86/kernel/cpu/match.c take x86_match_vendor_cpu_type x86_match_cpu
u64 x86_read_arch_cap_msr(void), spec_ctrl_current(void);
//> arch/x86/kernel/cpu/bugs.c
//> arch/x86/kernel/cpu/tsx.c
//> arch/x86/mm/pti.c from ^static void __init pti_print_if_insecure to (?=^pgd_t __pti_set_user_pgtbl)
//> arch/x86/kernel/cpu/common.c take x86_nopcid_setup init_speculation_control
early_param("nopcid", x86_nopcid_setup);
/* The tables of affected CPUs, and the function that derives a CPU's bugs from them. */
//> arch/x86/kernel/cpu/common.c from ^#define NO_SPECULATION to ^static void __init cpu_set_bug_bits(?s:.*?)^\}

/* KVM's three parameters are imitated, since its modules cannot be compiled alone. */
static void load_kvm(void)
{
	static const char *const flushes[] = { "auto", "never", "cond", "always", "EPT disabled", "not required" };
	char pages[16] = "auto", rsb[16] = "0";
	bool split, smt_rsb;

	cmdline_find_option(boot_command_line, "kvm.nx_huge_pages", pages, sizeof(pages));
	cmdline_find_option(boot_command_line, "kvm.mitigate_smt_rsb", rsb, sizeof(rsb));
	split = strcmp(pages, "auto") ? !strcmp(pages, "force")
				      : boot_cpu_has_bug(X86_BUG_ITLB_MULTIHIT) && !cpu_mitigations_off();
	smt_rsb = !strcmp(rsb, "1") && boot_cpu_has_bug(X86_BUG_SMT_RSB) && cpu_smt_possible();
	printf("/sys/module/kvm/parameters/nx_huge_pages:%s\n", split ? "Y" : "N");
	printf("/sys/module/kvm/parameters/mitigate_smt_rsb:%s\n", smt_rsb ? "Y" : "N");
	USES("split huge pages", split);
	USES("SMT RSB", smt_rsb);
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
		return;
	l1tf_vmx_mitigation = !boot_cpu_has_bug(X86_BUG_L1TF) ? VMENTER_L1D_FLUSH_NOT_REQUIRED
		: l1tf_mitigation == L1TF_MITIGATION_OFF ? VMENTER_L1D_FLUSH_NEVER
		: l1tf_mitigation >= L1TF_MITIGATION_FULL ? VMENTER_L1D_FLUSH_ALWAYS : VMENTER_L1D_FLUSH_COND;
	printf("/sys/module/kvm_intel/parameters/vmentry_l1d_flush:%s\n", flushes[l1tf_vmx_mitigation]);
	USES("L1D flush on VM entry", l1tf_vmx_mitigation == VMENTER_L1D_FLUSH_COND ||
				      l1tf_vmx_mitigation == VMENTER_L1D_FLUSH_ALWAYS);
	USES("L1D flush on every VM entry", l1tf_vmx_mitigation == VMENTER_L1D_FLUSH_ALWAYS);
}

static void identify_cpu(void)
{
	boot_cpu_data.x86_vendor = cpu_is("GenuineIntel") ? X86_VENDOR_INTEL : X86_VENDOR_AMD;
	boot_cpu_data.x86 = atoi(cpu_words[1]);
	boot_cpu_data.x86_model = atoi(cpu_words[2]);
	boot_cpu_data.x86_stepping = atoi(cpu_words[3]);
#define FEATURE(name, word) capabilities[X86_FEATURE_##name] = cpu_is(#name);
#define MSR_BIT(name) arch_capabilities |= cpu_is(#name) ? name : 0;
	CAPABILITIES
#define MSR_BIT(name)
	init_speculation_control(&boot_cpu_data);
	cpu_set_bug_bits(&boot_cpu_data);
}

/* The steps are in the kernel's order. */
static void boot(const char *smt_control)
{
	static const char *const controls[] = { "on", "off", "forceoff", "notsupported" };
	bool before[ARRAY_SIZE(capabilities)];

	identify_cpu();
	parse_early_parameters();
	tsx_init();
	memcpy(before, capabilities, sizeof(before));
	pti_check_boottime_disable();
	if (!cpu_is("HT"))
		cpu_smt_control = CPU_SMT_NOT_SUPPORTED;
	cpu_select_mitigations();
	if (smt_control && cpu_smt_possible())
		cpu_smt_control = strcmp(smt_control, "on") ? CPU_SMT_DISABLED : CPU_SMT_ENABLED;
	siblings_online = cpu_smt_control == CPU_SMT_ENABLED;
	cpu_bugs_smt_update();
	if (!cpu_is("HYPERVISOR"))
		load_kvm();

	REPORTS
	printf("/sys/devices/system/cpu/smt/control:%s\n", controls[cpu_smt_control]);
	printf("/sys/devices/system/cpu/smt/active:%d\n", siblings_online);
#ifdef CONFIG_ARCH_HAS_CPU_ATTACK_VECTORS
	printf("symbol:%s\n", "cpu_attack_vector_mitigated");
#endif
#ifdef X86_FEATURE_CALL_DEPTH
	printf("symbol:%s\n", "call_depth_return_thunk");
#endif
	/* This one is in arch/x86/mm/tlb.c, where it came with the switch l1d_flush. */
	printf("symbol:%s\n", "l1d_flush_force_sigbus");
#define FEATURE(name, word) if (*word && capabilities[X86_FEATURE_##name]) printf("flag:%s\n", word);
	CAPABILITIES

#define FEATURE(name, word) USES(#name, capabilities[X86_FEATURE_##name] && !before[X86_FEATURE_##name]);
	CAPABILITIES
	USES("no SMT", !siblings_online);
	USES("no TSX", !boot_cpu_has(X86_FEATURE_RTM));
	USES("no PCID", !boot_cpu_has(X86_FEATURE_PCID));
	USES("IBRS", automatic_ibrs || x86_spec_ctrl_base & SPEC_CTRL_IBRS);
	USES("STIBP on request", switch_to_cond_stibp || x86_spec_ctrl_base & SPEC_CTRL_STIBP);
	USES("STIBP always", x86_spec_ctrl_base & SPEC_CTRL_STIBP);
	USES("IBPB on request", switch_mm_cond_ibpb || switch_mm_always_ibpb);
	USES("IBPB under seccomp", spectre_v2_user_ibpb == SPECTRE_V2_USER_SECCOMP || switch_mm_always_ibpb);
	USES("IBPB always", switch_mm_always_ibpb);
	USES("SSBD on request", ssb_mode != SPEC_STORE_BYPASS_NONE);
	USES("SSBD under seccomp", ssb_mode == SPEC_STORE_BYPASS_SECCOMP || ssb_mode == SPEC_STORE_BYPASS_DISABLE);
	USES("L1D flush on request", switch_mm_cond_l1d_flush);
	USES("MMIO clearing", boot_cpu_has_bug(X86_BUG_MMIO_STALE_DATA) && mmio_mitigation != MMIO_MITIGATION_OFF);
	USES("GDS microcode", gds_ucode_mitigated());
	USES("SRBDS microcode", cpu_is("SRBDS_CTRL") && boot_cpu_has_bug(X86_BUG_SRBDS) &&
				!(microcode_controls & RNGDS_MITG_DIS));
#ifdef X86_FEATURE_SRSO_BP_SPEC_REDUCE
	USES("reduced speculation", boot_cpu_has(X86_FEATURE_SRSO_BP_SPEC_REDUCE));
#endif
}
