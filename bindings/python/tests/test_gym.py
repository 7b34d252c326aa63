import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import retake
from retake.gym import RecordEpisodes


def play(env, seed):
    env.action_space.seed(seed)
    observations, actions, rewards, done = [env.reset(seed=seed)[0]], [], [], False
    while not done:
        actions.append(env.action_space.sample())
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        observations.append(observation)
        rewards.append(reward)
        done = terminated or truncated
    return observations, actions, rewards


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_an_episode_comes_back_exactly(name):
    with RecordEpisodes(gymnasium.make(name), "episodes") as env:
        observations, actions, rewards = play(env, 1)
        replay = retake.open(env.paths[0])
    steps = replay.table("Step").to_pydict()
    np.testing.assert_array_equal(steps["action"], actions)
    assert steps["reward"] == rewards
    assert (replay.meta["total_reward"], replay.meta["seed"]) == (pytest.approx(sum(rewards)), 1)
    seen = replay.sample("Observation").values[:, 0]
    np.testing.assert_array_equal(seen, np.reshape(observations, seen.shape))
    assert [event.tick for event in replay.events()] == [len(actions)]


def test_a_second_run_adds_to_the_folder_and_a_trigger_chooses():
    for _ in range(2):
        env = gymnasium.make("CartPole-v1")
        with RecordEpisodes(env, "episodes", episode_trigger=lambda number: number != 1) as env:
            play(env, 1)
            play(env, 2)
            env.reset()
    assert [path.stem[-1] for path in retake.find("episodes")] == ["0", "2", "3", "5"]
    assert retake.open(env.paths[-1]).frames == 1
    assert env.spec.additional_wrappers[-1].name == "RecordEpisodes"


def test_nested_spaces_and_images():
    class Camera(gymnasium.Env):
        image = spaces.Box(0, 255, (2, 2, 3), np.uint8)
        observation_space = spaces.Dict(image=image, keys=spaces.MultiBinary(2))
        action_space = spaces.Tuple([spaces.Discrete(3), spaces.Text(4)])

        def reset(self, *, seed=None, options=None):
            return {"image": np.full((2, 2, 3), 7), "keys": [0, 1]}, {}

        def step(self, action):
            return self.reset()[0], np.float32(0.5), np.True_, False, {}

    with RecordEpisodes(Camera(), "episodes") as env:
        env.reset()
        env.step((2, "go"))
    [agent] = retake.open(env.paths[0]).at(tick=1).entities.values()
    assert agent.components["Observation"] == {"value": {"image": b"\7" * 12, "keys": [0, 1]}}
    assert agent.components["Step"]["action"] == {"0": 2, "1": "go"}


def test_environments_that_reset_themselves_share_a_folder():
    envs = [
        RecordEpisodes(gymnasium.wrappers.Autoreset(gymnasium.make("CartPole-v1")), "episodes")
        for _ in range(2)
    ]
    for env in envs:
        env.reset(seed=1)
    for _ in range(50):
        for env in envs:
            env.step(0)
    for env in envs:
        env.close()
        assert sum(retake.open(path).frames for path in env.paths) == 51
    assert len(retake.find("episodes")) == 2 * len(envs[0].paths) > 6


def test_a_step_that_is_torn_is_left_out():
    rotations = iter([0, 0.5])

    def scene(observation):
        return {"pole": {"rotation": next(rotations)}}

    env = RecordEpisodes(gymnasium.make("CartPole-v1"), "episodes", scene=scene)
    with env, pytest.raises(StopIteration):
        play(env, 1)
    replay = retake.open(env.paths[0])
    assert (replay.frames, replay.meta["steps"], replay.table("Step").num_rows) == (2, 1, 1)
