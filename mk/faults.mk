# A unit test named test_*_faults.c is linked with the fault injector.
FAULT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*_faults.c))
OPEN_PARENTHESIS := (
FAULT_SYMBOLS = $(shell sed -n 's/^WRAP[A-Z_]*$(OPEN_PARENTHESIS)\([a-z0-9_]*\),.*/\1/p' tests/tools/faults.c)

$(FAULT_TESTS): $(BUILD)/tests/tools/faults.o
$(FAULT_TESTS): LDLIBS += $(FAULT_SYMBOLS:%=-Wl,--wrap=%)

$(BUILD)/tests/tools/%.so: tests/tools/%.c
	@echo "  CC   $<"
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -fPIC -shared -o $@ $<

test-cluster test-long: $(patsubst %,$(BUILD)/tests/tools/%.so,fake_proc heap_probe time_warp)

$(BUILD)/tests/tools/monitor_driver: %: %.o $(ARCHIVE)
	@echo "  LINK $@"
	@$(LINK)

test-cluster test-long: $(BUILD)/tests/tools/monitor_driver $(BUILD)/tests/unit/test_timeline_limits
