"""The parameters of the Elevate neuron."""

from spikeloop.recipe.section import NeuronSection, key


class ElevateSection(NeuronSection):
    capacitance_nf: float = key(1.0, "membrane capacitance, nF", gt=0)
    current_na: float = key(-5.0, "constant current, nA")
    g_na: float = key(100.0, "peak sodium conductance, µS", ge=0)
    g_k: float = key(65.0, "peak potassium conductance, µS", ge=0)
    g_ca: float = key(2.0, "peak calcium conductance, µS", ge=0)
    g_kca: float = key(10.0, "peak slow potassium conductance, µS", ge=0)
    g_leak: float = key(2.0, "leak conductance, µS", ge=0)
    e_na_mv: float = key(40.0, "sodium reversal potential, mV")
    e_k_mv: float = key(-90.0, "reversal potential of both potassium currents, mV")
    e_ca_mv: float = key(120.0, "calcium reversal potential, mV")
    e_leak_mv: float = key(-50.0, "leak reversal potential, mV")
    e_exc_mv: float = key(0.0, "excitatory reversal potential, mV")
    e_inh_mv: float = key(-80.0, "inhibitory reversal potential, mV")
    tau_m_ms: float = key(0.1, "sodium activation time constant, ms", gt=0)
    tau_h_ms: float = key(1.0, "sodium inactivation time constant, ms", gt=0)
    tau_n_ms: float = key(1.0, "potassium activation time constant, ms", gt=0)
    tau_c_ms: float = key(1.0, "calcium activation time constant, ms", gt=0)
    tau_q_ms: float = key(75.0, "slow potassium activation time constant, ms", gt=0)
    initial_mv: float = key(-60.0, "initial value of every voltage, mV")
