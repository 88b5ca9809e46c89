/*
 * Stands in for the rest of the kernel. build.py says how the lines that start with //> bring in the kernel's code.
 *
 * The program takes a CPU as its arguments, and reads one command line per line of input. For each it prints the files
 * that the booted kernel would show, as "PATH:TEXT". It adds each "flag:" of /proc/cpuinfo, a few "symbol:" names of
 * /proc/kallsyms and, as "uses:", what is really in force whether or not a file shows it. An empty line ends a boot.
 * After " | ", a line may name a value to write to the SMT control once the kernel has booted.
 */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned char u8;
typedef unsigned int u32, __le32;
typedef unsigned long long u64;
struct device;
struct device_attribute;

#define __init
#define __initconst
#define __initdata
#define __ro_after_init
#define __read_mostly
#define __attribute_const__
#define noinstr
#define fallthrough
#define BIT(n) (1ULL << (n))
#define _AT(type, value) ((type)(value))
#define BIT_ULL BIT
#define _BITUL BIT
#define GENMASK(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define sysfs_emit sprintf
#define DEFINE_MUTEX(name)
#define DEFINE_PER_CPU(type, name) type name
#define DEFINE_PER_CPU_READ_MOSTLY DEFINE_PER_CPU
#define this_cpu_read(variable) (variable)
#define this_cpu_write(variable, value) ((variable) = (value))
#define __this_cpu_read this_cpu_read
#define __this_cpu_write this_cpu_write

static struct { const char *name; int (*parse)(char *); } parameters[64];
static int parameter_count;
#define early_param(word, parser) \
	__attribute__((constructor)) static void register_##parser(void) \
	{ parameters[parameter_count].name = word; parameters[parameter_count++].parse = parser; }

static char boot_command_line[1024];

static void parse_early_parameters(void)
{
	char *rest = strdup(boot_command_line), *value;

	while ((value = strsep(&rest, " "))) {
		char *name = strsep(&value, "=");

		for (int i = 0; i < parameter_count; i++)
			if (!strcmp(parameters[i].name, name))
				parameters[i].parse(value);
	}
}

/* Like the kernel's, this returns the length of the option's value, or -1. */
static int cmdline_find_option(const char *line, const char *option, char *buffer, int size)
{
	char *rest = strdup(line), *value;
	int length = -1;

	while ((value = strsep(&rest, " ")))
		if (!strcmp(strsep(&value, "="), option) && value)
			length = snprintf(buffer, size, "%s", value);
	return length;
}

static bool cmdline_find_option_bool(const char *line, const char *option)
{
	char *rest = strdup(line), *word;

	while ((word = strsep(&rest, " ")))
		if (!strcmp(word, option))
			return true;
	return false;
}

typedef struct { int token; const char *pattern; } match_entry, match_table_t[];

static int match_token(char *word, const match_entry *table, void *unused)
{
	while (table->pattern && strcmp(table->pattern, word))
		table++;
	return table->token;
}

/* The parsing of mitigations=, which runs to the end of its file. */
bool cpu_mitigations_off(void), cpu_mitigations_auto_nosmt(void);
//> include/linux/cpu.h take cpu_attack_vectors smt_mitigations
//> kernel/cpu.c from ^(#ifdef CONFIG_CPU_MITIGATIONS|enum cpu_mitigations) to \Z

#define REPORT(name) { \
	char text[512]; \
	cpu_show_##name(NULL, NULL, text); \
	printf("/sys/devices/system/cpu/vulnerabilities/%s:%s\n", \
	       strcmp(#name, "gds") ? #name : "gather_data_sampling", strtok(text, "\n")); \
}
#define USES(name, condition) if (condition) printf("uses:%s\n", name)

static char **cpu_words;

static bool cpu_is(const char *word)
{
	for (char **each = cpu_words; *each; each++)
		if (!strcmp(*each, word))
			return true;
	return false;
}

static void boot(const char *smt_control);

int main(int count, char **arguments)
{
	cpu_words = arguments + 1;
	while (fgets(boot_command_line, sizeof(boot_command_line), stdin)) {
		char *knob = strstr(strtok(boot_command_line, "\n") ?: strcpy(boot_command_line, ""), " | ");
		int status;

		if (knob)
			*knob = 0;
		/* Each boot has a process of its own, so that it starts with fresh variables. */
		if (!fork()) {
			boot(knob ? knob + 3 : NULL);
			printf("%s\n", "");
			fflush(stdout);
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			return 1;
	}
	return 0;
}
