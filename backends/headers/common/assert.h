// assert needs no header in a kernel.
#pragma once
