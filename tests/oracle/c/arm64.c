
/* The CPU is its implementer and part number, then its features and the workarounds that its firmware offers. */
enum { SYS_MIDR_EL1, SYS_ID_AA64PFR0_EL1, SYS_ID_AA64MMFR1_EL1, SYS_ID_AA64MMFR2_EL1, SYS_MPIDR_EL1 };
#define read_sysreg_s(name) ((name) == SYS_MIDR_EL1 ? atoi(cpu_words[0]) << 24 | 0xf << 16 | atoi(cpu_words[1]) << 4 : 0)
#define read_sanitised_ftr_reg read_sysreg_s
#define cpuid_feature_extract_unsigned_field(value, field) cpu_is(field)
#define ID_AA64PFR0_EL1_CSV2_SHIFT "CSV2"
#define ID_AA64MMFR1_EL1_ECBHB_SHIFT "ECBHB"
#define ID_AA64MMFR2_EL1_E0PD_SHIFT "E0PD"
#define supports_csv2p3(scope) cpu_is("CSV2_3")
#define supports_clearbhb(scope) cpu_is("CLRBHB")
#define has_cpuid_feature(entry, scope) cpu_is("CSV3")
#define this_cpu_has_cap(name) cpu_is(#name)
#define kaslr_enabled() true
#define kaslr_offset() 1
enum { SCOPE_LOCAL_CPU };
struct arm64_cpu_capabilities;

//> arch/arm64/include/asm/cputype.h

static bool is_listed(const struct midr_range *range)
{
	for (; range->model; range++)
		if (midr_is_cpu_model_range(read_cpuid_id(), range->model, range->rv_min, range->rv_max))
			return true;
	return false;
}
/* Older kernels pass the CPU's identity first. */
#define is_midr_in_range_list(...) is_listed((__VA_ARGS__))
const struct midr_range cavium_erratum_27456_cpus[1];

struct arm_smccc_res { long a0; };
enum { SMCCC_RET_SUCCESS, SMCCC_RET_NOT_SUPPORTED = -1, SMCCC_RET_NOT_REQUIRED = -2 };
enum { SMCCC_CONDUIT_NONE, SMCCC_CONDUIT_SMC, SMCCC_CONDUIT_HVC };
#define arm_smccc_1_1_get_conduit() (cpu_is("HYPERVISOR") ? SMCCC_CONDUIT_HVC : SMCCC_CONDUIT_SMC)
#define arm_smccc_1_1_invoke(call, about, answer) ask_firmware(#about, answer)
#define arm_smccc_1_1_smc(...)
#define arm_smccc_1_1_hvc(...)

static void ask_firmware(const char *workaround, struct arm_smccc_res *answer)
{
	if (answer)
		answer->a0 = cpu_is(workaround) ? SMCCC_RET_SUCCESS : SMCCC_RET_NOT_SUPPORTED;
}

/* What carries a decision out, and plays no part in making it. */
#define asm
#define volatile(...)
#define READ_ONCE(variable) (variable)
#define cmpxchg_relaxed(variable, old, new) (*(variable) = (new), (old))
#define this_cpu_ptr(variable) (variable)
#define set_bit(bit, word) (*(word) |= BIT(bit))
#define is_hyp_mode_available() false
#define sysreg_clear_set(...)
#define set_pstate_ssbs(...)
#define spec_bar()
#define isb()
#define write_sysreg(...)
#define cpus_have_cap(...) false
#define arm64_get_bp_hardening_vector(...) NULL
#define DEFINE_RAW_SPINLOCK(name) int name
#define raw_spin_lock(...)
#define raw_spin_unlock(...)
#define register_undef_hook(...)
#define user_mode(...) true
#define arm64_skip_faulting_instruction(...)
enum { PSTATE_Imm_shift, PSTATE_SSBS, PSR_SSBS_BIT };
enum { EL1_VECTOR_BHB_LOOP, EL1_VECTOR_BHB_FW, EL1_VECTOR_BHB_CLEAR_INSN };
enum arm64_bp_harden_el1_vectors { NO_VECTOR };
struct pt_regs { u64 pstate; };
struct undef_hook { u32 instr_mask, instr_val; void *fn; };
typedef void (*bp_hardening_cb_t)(void);
struct bp_hardening_data { int slot; bp_hardening_cb_t fn; };
const char *this_cpu_vector;
static int sysctl_unprivileged_bpf_disabled = 2;

/* The process that asks has not used prctl. */
struct task_struct;
#define task_spec_ssb_force_disable(task) false
#define task_spec_ssb_noexec(task) false
#define task_spec_ssb_disable(task) false
#include <linux/prctl.h>

static bool page_tables_isolated;
#define arm64_kernel_unmapped_at_el0() page_tables_isolated
#define kstrtobool(text, result) (*(result) = *(text) == '1', 0)
#define strtobool kstrtobool
#define max(a, b) ((a) > (b) ? (a) : (b))
#define SMCCC_ARCH_WORKAROUND_RET_UNAFFECTED 1

//> arch/arm64/include/asm/spectre.h take mitigation_state arm64_hyp_spectre_vector
enum mitigation_state arm64_get_spectre_bhb_state(void);
//> arch/arm64/kernel/proton-pack.c
//> arch/arm64/include/asm/mmu.h take kaslr_requires_kpti
//> arch/arm64/kernel/cpufeature.c take kaslr_requires_kpti
//> arch/arm64/kernel/cpufeature.c from ^static bool __meltdown_safe to ^\}
//> arch/arm64/kernel/cpufeature.c take parse_kpti arm64_get_meltdown_state cpu_show_meltdown
early_param("kpti", parse_kpti);

static void boot(const char *smt_control)
{
	int process;

	parse_early_parameters();
	page_tables_isolated = unmap_kernel_at_el0(NULL, SCOPE_LOCAL_CPU);
	if (has_spectre_v2(NULL, SCOPE_LOCAL_CPU))
		spectre_v2_enable_mitigation(NULL);
	if (has_spectre_v4(NULL, SCOPE_LOCAL_CPU))
		spectre_v4_enable_mitigation(NULL);
	spectre_bhb_enable_mitigation(NULL);

	REPORTS
	/* The kernel lists x86's vulnerabilities on every architecture. This one stands for them all. */
	printf("/sys/devices/system/cpu/vulnerabilities/mds:%s\n", "Not affected");
	process = ssbd_prctl_get(NULL);
	printf("/proc/self/status:Speculation_Store_Bypass:\t%s\n", process == PR_SPEC_NOT_AFFECTED ? "not vulnerable"
	       : process & PR_SPEC_PRCTL ? "thread vulnerable" : "vulnerable");
	if (cpu_is("ARM64_SSBS"))
		printf("flag:%s\n", "ssbs");
	USES("PTI", page_tables_isolated);
	USES("branch predictor hardening", spectre_v2_state == SPECTRE_MITIGATED);
	USES("BHB clearing", system_bhb_mitigations);
	USES("SSBD on request", spectre_v4_state == SPECTRE_MITIGATED);
	USES("SSBD always", spectre_v4_state == SPECTRE_MITIGATED && spectre_v4_mitigations_on());
}
