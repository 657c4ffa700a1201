# Read after CmdStan's makefile, so that the timer is built with the flags of its models.

$(TIMER) : $(TIMER_SOURCE)
	$(COMPILE.cpp) $(OUTPUT_OPTION) $<

%-timer : %.o $(TIMER) $(SUNDIALS_TARGETS) $(TBB_TARGETS)
	$(LINK.cpp) $*.o $(TIMER) $(LDLIBS) $(SUNDIALS_TARGETS) $(TBB_TARGETS) $(OUTPUT_OPTION)
